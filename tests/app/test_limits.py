"""The server rejects foreign requests and invalid events, and treats no text as a path."""

import socket

import pytest
from websockets.exceptions import InvalidStatus

from tests.app.conftest import encode_event, wait_until
from tests.app.driver import Tab

SECRET = 'name = "Top Secret"\nhull = 4\n'


def test_foreign_host_or_origin_gets_no_page(server):
    own = server.fetch_path("/shipyard")
    assert own.status == 200 and "default-src 'self'" in own.headers["Content-Security-Policy"]
    assert server.fetch_path("/shipyard", Host=f"localhost:{server.port}").status == 200
    for headers in (
        {"Host": f"example.test:{server.port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
    ):
        assert server.fetch_path("/shipyard", **headers).status == 403


@pytest.mark.parametrize("origin", [None, "null", "http://example.test", "http://127.0.0.1:1"])
def test_foreign_origin_gets_no_socket(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        server.open_socket(Origin=origin)


def test_port_in_use_is_rejected(sfopt):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = sfopt(f"app hangar --no-browser --port {taken.getsockname()[1]}")
    assert result.code == 2 and "--port" in result.err


def test_no_text_is_treated_as_path(server):
    (server.hangar.parent / "secret.toml").write_text(SECRET)
    hangar, shipyard, fleets, battle = (
        Tab(server.service, screen) for screen in ("hangar", "shipyard", "fleets", "battle")
    )
    for path in ("secret.toml", "../secret.toml", str(server.hangar.parent / "secret.toml"), "-"):
        scenario = f"[[sides]]\nships = '{path}'\n[[sides]]\nships = 'frigate'"
        name = (
            hangar.upload_file("raid.toml", scenario.encode())
            .notices.split("as ")[1]
            .split(".toml")[0]
        )
        scenario_id = hangar.get_file_id(f"{name}.toml")
        fleets.fill_form(faction=path)
        for tab, event_type, arguments in (
            (shipyard, "start_from_ship", {"value": path}),
            (hangar, "open_file", {"file_id": path}),
            (hangar, "delete_file", {"file_id": path}),
            (hangar, "restore_file", {"backup_id": path}),
            (fleets, "generate", {}),
            (battle.select_ship("first", path), "run", {}),
        ):
            assert (
                tab.send_event(event_type, **arguments).has_error and "Top Secret" not in tab.html
            )
        battle.select_ship("first", "").fill_form("scenario.", choice=scenario_id).send_event("run")
        assert battle.has_error and "Top Secret" not in battle.html
        assert server.fetch_path(f"/hangar/file?item={path}").status == 404
    assert server.fetch_path("/static/../labels.toml").status == 404
    assert (server.hangar.parent / "secret.toml").read_text() == SECRET


def test_upload_is_stored_in_hangar_whatever_its_name(server):
    for name in ("../out.toml", "..\\out.toml", "/out.toml", "CON.toml", ".toml"):
        Tab(server.service, "hangar").upload_file(name, SECRET.encode())
    assert [path.name for path in server.hangar.parent.iterdir()] == ["hangar"]
    stems = {path.stem for path in server.hangar.glob("*.toml")}
    assert stems == {"out", "out 2", "out 3", "CON file", "Unnamed"}


def test_socket_rejects_unknown_and_malformed_events(server):
    for event_type in ("__class__", "generate", "open_design", "set_name"):
        assert "invalid event" in server.send_event("shipyard", event_type)["error"]
    for field in ("__class__", "request", "request.locks", "post.upper"):
        reply = server.send_event("shipyard", "set_field", field=field, value="x")
        assert "has no field" in reply["notices"]


def test_closing_tab_stops_its_job(server):
    battle = Tab(server.service, "battle").fill_form(battles="1,000,000")
    with server.open_socket() as websocket:
        websocket.send(encode_event("battle", "run"))
        next(message for message in websocket if "First side" in message)
    wait_until(lambda: server.service.history.find_latest("battle").number != battle.step)
    assert "Stopped." in Tab(server.service, "battle").text
