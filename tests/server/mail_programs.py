"""Real Postfix, spamass-milter and Dovecot, each in a folder of its own and on loopback only."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "mail-servers.md"
POSTFIX = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file_prefixes = {folder}
maillog_file = {folder}/maillog
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
myhostname = mail.example.test
mydestination =
alias_maps =
smtpd_peername_lookup = no
virtual_mailbox_domains = example.test
virtual_transport = lmtp:unix:{folder}/lmtp
default_transport = error:nothing leaves this test
relay_transport = error:nothing leaves this test
"""
POSTFIX_SERVICES = """
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
proxymap unix - - n - - proxymap
anvil unix - - n - 1 anvil
lmtp unix - - n - - lmtp
error unix - - n - - error
postlog unix-dgram n - n - 1 postlogd
"""
DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = /dev/stderr
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
auth_username_format = %Ln
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password=sesame
}}
userdb {{
  driver = static
  args = uid=nobody gid=nogroup home={folder}/home/%n
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
service lmtp {{
  unix_listener {folder}/lmtp {{
    mode = 0666
  }}
}}
"""


def installed(path):
    return path if Path(path).exists() else pytest.skip(f"{path} is not installed")


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, 9)  # the group that was started just above


class Recipes:
    """The manual's blocks, by their opening comments, with the test's own folder and port put in."""

    def __init__(self, folder, spamd_port):
        self.folder = folder
        page = PAGE.read_text().replace("7830", str(spamd_port))
        page = re.sub(r"(?<=[ :])/(etc|home|var)/", rf"{folder}/\1/", page)
        self.blocks = {
            re.search(r"^# (.*)", block, re.MULTILINE)[1].removeprefix(str(folder)): block
            for block in re.findall(r"^```\w+\n((?:#!\S*\n)?# .*?)^```", page, re.MULTILINE | re.DOTALL)
        }

    def write(self, name, before=""):
        path = Path(f"{self.folder}{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(before + self.blocks.get(name, ""))
        path.chmod(0o755)
        return path

    @contextmanager
    def dovecot(self):
        """Yield its IMAP port."""
        for module in ("imap", "lmtp", "modules/lib95_imap_sieve_plugin.so"):
            installed(f"/usr/lib/dovecot/{module}")
        port = free_port()
        for name in ("file.sieve", "spam.sieve", "ham.sieve", "ask"):
            scripts = self.write(f"/etc/dovecot/textnb/{name}").parent
        settings = self.write("/etc/dovecot/conf.d/99-textnb.conf", DOVECOT.format(folder=self.folder, port=port))
        (self.folder / "home").mkdir()
        shutil.chown(self.folder / "home", "nobody")
        with running("/usr/sbin/dovecot", "-F", "-c", settings):
            until(lambda: answers(port))
            subprocess.run(["sievec", "-c", settings, scripts], check=True)
            yield port

    @contextmanager
    def postfix_with_milter(self):
        """Yield its SMTP port."""
        milter, meeting = installed("/usr/sbin/spamass-milter"), self.folder / "queue" / "spamass" / "spamass.sock"
        self.write("/etc/postfix/header_checks")
        meeting.parent.mkdir(parents=True)
        options = shlex.split(re.search('OPTIONS="(.*)"', self.blocks["/etc/default/spamass-milter"])[1])
        with running(milter, "-p", meeting, *options):
            until(meeting.exists)
            meeting.chmod(0o666)
            with self._postfix("smtp inet n - y - - smtpd", self.blocks["/etc/postfix/main.cf"]) as port:
                yield port

    def postfix_with_content_filter(self):
        """`sendmail` heeds only /etc/postfix, so Postfix gets a mount namespace in which that is the test's folder."""
        if subprocess.run(["unshare", "--mount", "true"]).returncode:
            pytest.skip("mount namespaces are not allowed")
        script = f'mount --bind {self.folder}/etc/postfix /etc/postfix && exec "$1" -d'
        services = self.blocks["/etc/postfix/master.cf"].replace("user=textnb", "user=nobody")
        return self._postfix(services, "", "unshare", "--mount", "sh", "-c", script, "sh")

    @contextmanager
    def _postfix(self, services, options, *wrapper):
        """Yield its SMTP port. It delivers to Dovecot."""
        postfix, port, settings = installed("/usr/sbin/postfix"), free_port(), self.folder / "etc" / "postfix"
        services, replaced = re.subn(r"(?m)^smtp +inet +n +- +y", f"127.0.0.1:{port} inet n - n", services)
        assert replaced == 1
        for folder in (settings, self.folder / "queue"):
            folder.mkdir(parents=True, exist_ok=True)
        (settings / "master.cf").write_text(POSTFIX_SERVICES + services + "\n")
        (settings / "main.cf").write_text(POSTFIX.format(folder=self.folder) + options)
        os.utime(settings / "main.cf", (0, 0))  # Postfix waits for a file that was just written.
        subprocess.run([postfix, "-c", settings, "check"], check=True)
        with running(*wrapper, "/usr/lib/postfix/sbin/master", "-d", "-c", settings):
            until(lambda: answers(port))
            try:
                yield port
            finally:
                print((self.folder / "maillog").read_text())  # pytest shows it if the test fails.
