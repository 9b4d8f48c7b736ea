// This file lets a program hand the whole process to the library, as the `tightfit` command does. Both functions matter
// only on an XLA device.
#pragma once

namespace tightfit {

// Call this before the first job. While an XLA device is open, the library may then divert descriptor 2 into memory and
// handle the crash signals, so that a plugin's crash ends the process with one message. On `xla-cpu` it may also change
// the settings of `malloc` for good, which keeps the process inside its memory budget.
void dedicate_process();

// Ends the process at once, and first shows the plugin's last words if it is the cause. XLA calls `_exit` on a flag
// that it does not know, so a dedicated program should replace that function:
//
//   extern "C" void _exit(int status) { tightfit::exit_process(status); }
[[noreturn]] void exit_process(int status);

}  // namespace tightfit
