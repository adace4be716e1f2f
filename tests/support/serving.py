"""A finished project to serve."""

from nova_vad.resources import get_shipped_bank_path
from nova_vad.server.draft_store import DraftStore
from support.project import Project

# With the tiny model Fighting scores highest, so edits to it show in the curves.
BANK_TEXT = """\
# Mine, with Windows line endings.
categories:
  Fighting:
    anomaly:
      - two men trade punches  # works well
      - 'a man kicks another'
      # about brawls
      - a brawl in a bar
    normal: [a quiet street, a shop at noon]
  <i>Arson</i>:
    anomaly:
      - flames climb a doorway
    normal:
      - people wait for a bus
""".replace("\n", "\r\n")


def run_project(directory, model):
    """Run a labelled project with `bank.yaml` and a shipped bank."""
    project = Project(directory, model)
    (directory / "bank.yaml").write_bytes(BANK_TEXT.encode())
    project.dataset["banks"] = ["bank.yaml", str(get_shipped_bank_path("pedestrians"))]
    project.run()
    return project


def remove_drafts(results):
    """Tests share a state directory, in which drafts outlive their server."""
    DraftStore(results).path.unlink(missing_ok=True)


def open_editor(page, address=None):
    """Open `address` or reload, select the editor, and return the locator of its sentences."""
    page.goto(address) if address else page.reload()
    page.get_by_role("button", name="Edit the bank").click()
    fields = page.locator("#sentences textarea")
    fields.first.wait_for()
    return fields


def save_and_read(page, path):
    """Press Save, and return the exact text of the bank file `path`."""
    with page.expect_response("**/api/save?*"):
        page.click("#save")
    return path.read_bytes().decode()
