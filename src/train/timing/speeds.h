// Records how fast this machine is, as far as a run has measured it.
#pragma once

namespace tightfit {

struct Speed {
  double amount = 0;
  double seconds = 0;

  void add(double more, double more_seconds) {
    amount += more;
    seconds += more_seconds;
  }
  double seconds_each(double guess) const { return amount > 0 ? seconds / amount : guess; }
};

// Training and predicting are measured in tokens, and writing in bytes.
struct Speeds {
  Speed training;
  Speed predicting;
  Speed writing;
};

}  // namespace tightfit
