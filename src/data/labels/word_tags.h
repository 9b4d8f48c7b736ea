// Turns a row's tags or spans into a tag for each of its words, and finds the tags of a training table.
#pragma once

#include <string>
#include <vector>

#include "data/cells/class_names.h"
#include "data/cells/tagged_text.h"
#include "data/labels/label_scheme.h"
#include "data/labels/label_spool.h"
#include "data/labels/tag_set.h"
#include "data/labels/task_inference.h"

namespace tightfit {

// Finds the tags that the labels use, or makes BIO tags for the types of their spans.
InferredTask infer_tags(const LabelSpool& labels, const LabelHints& hints, TagUnit unit);

class WordTagReader {
 public:
  // The scheme must outlive this object.
  explicit WordTagReader(const LabelScheme& scheme) : scheme_(&scheme), tags_(scheme.classes), index_(scheme.classes) {}

  // Refuses a label that does not suit its text, naming its location. `unit` is how the text was cut.
  std::vector<WordTag> read(const LabelCells& labels, size_t row, const TaggedText& text, TagUnit unit);

  // Tells the user of the spans so far that could not be taken as they were.
  std::vector<std::string> notes(std::string_view file) const;

 private:
  struct Cell {
    const LabelCells& labels;
    size_t row;
    std::string place() const { return labels.place(row); }
  };

  std::vector<WordTag> from_tags(const Cell& cell, const StringList& names) const;
  std::vector<WordTag> from_spans(const Cell& cell, std::vector<CharacterSpan> spans, const TaggedText& text);
  std::optional<size_t> find(std::string_view name) const;

  const LabelScheme* scheme_;
  TagSet tags_;
  ClassIndex index_;
  int64_t spans_ = 0;
  int64_t widened_ = 0;
  int64_t lost_ = 0;
};

}  // namespace tightfit
