"""Made-up machines, with a fake plugin for their accelerators."""

import shutil

GOOGLE, NVIDIA = "0x1ae0", "0x10de"
TPU_V5E, GOOGLE_NETWORK_CARD, GOOGLE_DISK = "0x0063", "0x0042", "0x001f"
CUDA_LIBRARIES = [
    "cuda_runtime/lib/libcudart.so.12",
    "cublas/lib/libcublasLt.so.12",
    "cublas/lib/libcublas.so.12",
    "cudnn/lib/libcudnn.so.9",
    "nccl/lib/libnccl.so.2",
]


class Machine:
    """The only hardware and packages that the engine sees."""

    def __init__(self, root, programs, monkeypatch):
        self.root = root
        self.programs = programs
        self.set = monkeypatch.setenv
        self.set("TIGHTFIT_SYSTEM_ROOT", str(root))
        self.set("TIGHTFIT_PACKAGE_PATH", str(root / "site"))
        self.set("TIGHTFIT_CACHE", "off")
        self.set("FAKE_PJRT_RECORD", str(self.add("record")))
        for name in ("TIGHTFIT_PJRT_CUDA", "CUDA_VISIBLE_DEVICES", "TPU_SKIP_MDS_QUERY", "LIBTPU_INIT_ARGS"):
            monkeypatch.delenv(name, raising=False)

    def add(self, name, text="", copy_of=None):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if copy_of:
            shutil.copy(self.programs / copy_of, path)
        else:
            path.write_text(text)
        return path

    def add_pci(self, vendor, device, device_class="0xff0000"):
        for name, value in {"vendor": vendor, "device": device, "class": device_class}.items():
            self.add(f"sys/bus/pci/devices/{vendor}.{device}/{name}", value + "\n")

    def add_libtpu(self):
        self.add("site/libtpu-0.0.17.dist-info/METADATA")
        return self.add("site/libtpu/libtpu.so", copy_of="libfake_pjrt.so")

    def add_tpu(self):
        self.add_pci(GOOGLE, TPU_V5E)
        return self.add_libtpu()

    def add_gpus(self, capability="7.5"):
        self.add("dev/nvidiactl")
        self.add("usr/local/nvidia/lib64/libcuda.so.1", copy_of="libfake_cuda_driver.so")
        self.add("site/jax_plugins/xla_cuda12/xla_cuda_plugin.so", copy_of="libfake_pjrt.so")
        for library in CUDA_LIBRARIES:
            self.add(f"site/nvidia/{library}", copy_of="libfake_cuda_driver.so")
        self.set("FAKE_CUDA", f"12040 2 {capability.replace('.', '')}")
        self.set("FAKE_PJRT_CAPABILITY", capability)

    def told(self):
        """What the fake plugin heard; nothing if it was never loaded."""
        return (self.root / "record").read_text().splitlines()
