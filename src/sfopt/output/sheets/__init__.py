"""Record sheets as HTML for printing or as Markdown for posting."""
