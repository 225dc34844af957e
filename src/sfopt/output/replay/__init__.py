"""The HTML page that replays a logged battle on its map."""
