from tools.check_site import find_broken_links


def test_only_relative_links_without_a_file_are_broken(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "a b.yaml").touch()
    (tmp_path / "index.html").touch()
    valid = ["../a%20b.yaml", "..", "../index.html#top", "#top", "https://example.org/x"]
    broken = ["../docs", "a.yaml"]
    page = tmp_path / "docs/page.html"
    page.write_text("".join(f'<a class="x" href="{link}">text</a>' for link in valid + broken))
    assert find_broken_links(tmp_path) == [f"{page}: {link}" for link in broken]
