"""`make test-alsa`: boots a small Debian kernel around this machine's files, and runs guest.py in it."""

import compileall
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.rig.desk import ROOT
from tests.rig.waiting import program

MODULES = "virtio_pci 9pnet_virtio 9p snd-seq snd-seq-midi snd-usb-audio dummy_hcd libcomposite usb_f_midi"
KERNEL = ROOT / ".cache/kernel"

INIT = """#!/busybox sh
/busybox mkdir /bin /host /checkout; /busybox --install -s /bin
for module in /modules/*; do insmod $module; done
mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 host /host
cd /host
mount --bind .{root} /checkout
mount -t devtmpfs dev dev; mount -t proc proc proc; mount -t sysfs sys sys
mount -t configfs config sys/kernel/config; mount -t tmpfs tmp tmp
mkdir -p .{root}; mount --bind /checkout .{root}  # the new /tmp may have hidden it
chroot . /bin/sh -c {command}
poweroff -f
"""


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def kernel_version():
    if not (KERNEL / "boot").exists():
        KERNEL.mkdir(parents=True, exist_ok=True)
        package = re.search(r"Depends: (\S+)", output(program("apt-cache"), "depends", "linux-image-amd64"))[
            1
        ]
        output("apt-get", "download", package, cwd=KERNEL)
        output("dpkg", "-x", next(KERNEL.glob("*.deb")), KERNEL)
    return next(KERNEL.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-")


def initramfs(folder, version):
    output(program("depmod"), "-b", KERNEL, version)
    plan = output(program("modprobe"), "-d", KERNEL, "-S", version, "--show-depends", "-a", *MODULES.split())
    (folder / "modules").mkdir(parents=True)
    for position, path in enumerate(dict.fromkeys(re.findall(r"insmod (.+\.ko\S*)", plan))):
        shutil.copy(path, folder / f"modules/{position:02}.ko")
    shutil.copy(program("busybox"), folder)
    tests = [
        sys.executable,
        "-m",
        "pytest",
        "-qs",
        "-p",
        "no:cacheprovider",
        "--timeout=240",
        "--tb=short",
        "--color=no",
        "-o",
        "faulthandler_timeout=200",
        "tests/alsa/guest.py",
    ]
    root = shlex.quote(str(ROOT))
    command = f"cd {root}; PATH=/usr/bin:/bin {shlex.join(tests)}; echo guest exit $?"
    (folder / "init").write_text(INIT.format(root=root, command=shlex.quote(command)))
    (folder / "init").chmod(0o755)
    output("sh", "-c", f"find . | {program('cpio')} -o -H newc --quiet > ../initramfs", cwd=folder)
    return folder.parent / "initramfs"


@pytest.mark.timeout(1800)
def test_in_a_machine_with_alsa_and_usb(tmp_path):
    qemu, version = program("qemu-system-x86_64"), kernel_version()
    for package in "cuelight", "hooks", "scenes", "surface":
        # An install has bytecode, and the guest cannot write any.
        compileall.compile_dir(ROOT / package, quiet=1)
    machine = "-m 1024 -smp 2 -cpu max -nographic -no-reboot -nic none".split()  # noqa: SIM905
    machine += ["-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"]
    machine += [
        "-kernel",
        KERNEL / f"boot/vmlinuz-{version}",
        "-initrd",
        initramfs(tmp_path / "root", version),
    ]
    machine += ["-append", "console=ttyS0 quiet panic=-1"]
    console = []
    with subprocess.Popen([qemu, *machine], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as guest:
        try:
            for line in guest.stdout:
                console.append(line.decode(errors="replace").replace("\x1b", "").rstrip())
                print(console[-1], flush=True)
        finally:
            guest.kill()
    assert "guest exit 0" in console
