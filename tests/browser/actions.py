"""User actions that several browser tests perform."""

from tools.local_server import wait_until_idle


def upload_file(page, name, data):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    )


def click_control(page, name, role="button"):
    wait_until_idle(page)
    page.get_by_role(role, name=name).click()


def select_option(page, label, option):
    wait_until_idle(page)
    combobox = page.get_by_role("combobox", name=label, exact=True)
    combobox.click()
    combobox.fill(option)  # long lists are virtual
    page.get_by_role("option", name=option, exact=True).click()
    wait_until_idle(page)
