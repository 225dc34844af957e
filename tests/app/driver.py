"""A tab without a browser: it reads the rendered HTML, and sends the events of its controls."""

import html
import json
import re
from base64 import b64encode
from html.parser import HTMLParser
from typing import NamedTuple

from sfopt import Clock
from sfopt.app.screen import ViewState
from sfopt.app.screens import SCREENS
from sfopt.app.service import parse_command


class Control(NamedTuple):
    tag: str
    attributes: dict
    options: list

    @property
    def event(self):
        return json.loads(self.attributes["data-event"])


class ControlParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.controls = []

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "option":
            self.controls[-1].options.append(attributes["value"])
        elif tag == "select" or "data-event" in attributes:
            self.controls.append(Control(tag, attributes, []))


def strip_markup(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Tab:
    def __init__(self, service, screen, step=None):
        self.service, self.screen, self.step, self.view = service, screen, step, {}
        self.send_event("refresh")

    def send_event(self, event_type, clock=None, /, **arguments):
        """Return the tab that the event opens, or else this one."""
        event = {"type": event_type, **arguments}
        message = {"screen": self.screen, "step": self.step, "event": event, "view": self.view}
        reply = self.service.execute_command(parse_command(json.dumps(message)), clock or Clock())
        self.step, self.html, self.notices = reply.step, reply.html, strip_markup(reply.notices)
        self.has_error = 'role="alert"' in reply.html + reply.notices
        self.view |= reply.view_changes
        if not reply.url:
            return self
        screen, _, step = reply.url[1:].partition("?step=")
        return Tab(self.service, screen, int(step))

    def fill_form(self, prefix="", /, **fields):
        for name, value in fields.items():
            self.send_event("set_field", field=prefix + name, value=value)
        return self

    def fill_request(self, **fields):
        return self.fill_form("request.", **fields)

    def set_rule(self, field, value):
        return self.send_event("set_rule", field=field, value=value)

    def set_control(self, control_id, value):
        return self.send_event("set_control", control_id=control_id, value=value)

    def select_ship(self, side, ship, count="1"):
        return self.fill_form(f"{side}.rows.r1.", count=count, ship=ship)

    def open_folds(self, *folds):
        self.view["open_folds"] = folds
        return self.send_event("refresh")

    def upload_file(self, name, content):
        return self.send_event("upload", name=name, content=b64encode(content).decode())

    def download_file(self, name, item=""):
        return self.service.build_download(self.screen, self.step, name, item).content

    def list_controls(self):
        parser = ControlParser()
        parser.feed(self.html)
        return parser.controls

    def find_control(self, control_id):
        return next(c for c in self.list_controls() if c.attributes.get("id") == control_id)

    def get_text(self, element_id):
        """Return the text of an element, or "" if there is none."""
        if not (start := re.search(rf'<(\w+)[^<>]* id="{element_id}"[^<>]*>', self.html)):
            return ""
        return strip_markup(self.html[start.end() :].partition(f"</{start[1]}>")[0])

    def get_field_error(self, control_id):
        pattern = rf'id="{re.escape(control_id)}"(?:(?!</label>|</div>).)*role="alert">(.*?)</span>'
        match = re.search(pattern, self.html, re.DOTALL)
        return strip_markup(match[1]) if match else ""

    def get_file_id(self, name):
        with self.service.hangar.restrict_reads():
            return self.service.create_services().files.find_id(name)

    def open_file(self, name):
        return Tab(self.service, "hangar").send_event("open_file", file_id=self.get_file_id(name))

    @property
    def text(self):
        return strip_markup(self.html)

    @property
    def state(self):
        return self.service.load_step(SCREENS[self.screen], self.step)[1]

    @property
    def view_model(self):
        with self.service.hangar.restrict_reads():
            services = self.service.create_services()
            return SCREENS[self.screen].build_view(self.state, ViewState.read(self.view), services)

    @property
    def cost(self):
        return float(self.get_text("cost-used").split()[0].lstrip("~").replace(",", ""))

    @property
    def is_stale(self):
        return "Out of date." in self.html

    def save_correction(self, path, value, system="munn"):
        """Save a correction, or with None a revert, from another tab."""
        rules = RulesTab(self.service)
        if value is None:
            rules.send_event("revert_figure", system=system, path=path)
        else:
            rules.send_event("set_figure", system=system, path=path, value=value)
        assert rules.send_event("save").notices.startswith("Saved")
        return self.send_event("refresh")


class RulesTab(Tab):
    """The Rules screen on a tab that needs no solving."""

    def __init__(self, service, step=None):
        self.service, self.screen, self.step = service, "rules", step
        self.view = {"tab": "rulings"}
        self.send_event("refresh")
