// Works out what each column of a sample submission stands for.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "data/labels/label_scheme.h"

namespace tightfit {

struct SampleColumn {
  enum class Role : uint8_t { id, label, one_class };

  std::string name;
  Role role = Role::id;
  size_t number = 0;  // among the scheme's labels, or its classes
};

// Matches `names` with the table's id and the labels or classes by name. A sample's only column for a single label may
// have any name. Refuses any other sample, and says what was expected.
std::vector<SampleColumn> match_columns(const Path& sample, std::span<const std::string> names,
                                        std::string_view id_name, const LabelScheme& labels);

}  // namespace tightfit
