#include "model_files/label_words.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/class_names.h"
#include "data/cells/label_cells.h"
#include "data/cells/text_template.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

// Returns the spellings in which the model might write the word next, the likeliest first.
std::vector<std::string> spellings_after(const std::string& context, const std::string& word,
                                         const std::optional<ChatFrame>& chat) {
  if (word.starts_with(' ')) return {word};
  if (chat) return {chat->gap + word, word};
  const auto last = static_cast<unsigned char>(context.back());
  const bool wants_a_space =
      std::isalnum(last) != 0 || std::string_view(".,:;?!)").find(context.back()) != std::string_view::npos;
  return {wants_a_space ? ' ' + word : word, word};
}

// Where the word would merge with the end of the context, it is tokenised by itself.
std::vector<int32_t> tokens_after(const std::string& context, const std::string& spelling, const Tokenizer& tokenizer) {
  const std::vector<int32_t> before = tokenizer.tokenize(context, {});
  const std::vector<int32_t> both = tokenizer.tokenize(context + spelling, {});
  const auto [own, further] = std::ranges::mismatch(before, both);
  return own == before.end() ? std::vector(further, both.end()) : tokenizer.tokenize(spelling, {});
}

std::optional<size_t> class_spelled_as(std::span<const std::string> classes, std::string_view word) {
  const auto plain = [](std::string_view name) {
    return ascii_lowercase(class_key(name.substr(name.starts_with(' ') ? 1 : 0)));
  };
  const auto found = std::ranges::find(classes, plain(word), plain);
  return found == classes.end() ? std::nullopt : std::optional<size_t>(found - classes.begin());
}

std::vector<std::string> classes_with_words(const LabelScheme& labels) {
  if (labels.ranks()) return {"worse", "better"};
  if (labels.task == TaskKind::binary || labels.task == TaskKind::multiclass) return labels.classes;
  refuse(
      "--label-words: a word stands for a class, and this task is {}.\nLeave it out, or use it for a binary, "
      "multiclass or ranking task.",
      labels.description());
}

std::string as_pairs(std::span<const std::string> classes, std::span<const std::string> words) {
  std::vector<std::string> pairs(classes.size());
  std::ranges::transform(classes, words, pairs.begin(), [](const std::string& name, const std::string& word) {
    const std::string pair = printable(name + '=' + word);
    return pair.find(' ') == std::string::npos ? pair : '"' + pair + '"';
  });
  return fmt::format("--label-words {}", fmt::join(pairs, " "));
}

}  // namespace

LabelWords::LabelWords(std::span<const std::string> given, const ModelFolder& model, const Path& tokenizer_folder,
                       const std::string& text_template, const std::optional<ChatFrame>& chat) {
  if (!model.architecture->language_head())
    refuse(
        "--label-words: this model is an encoder, which predicts no next word.\nChoose a decoder, such as Qwen or "
        "Llama, or leave it out.");
  if (given.size() < 2)
    refuse(
        "--label-words: needs a word for each class, so at least two.\nWrite them with spaces between, as in "
        "--label-words No Yes.");
  const Tokenizer tokenizer(tokenizer_folder);
  // A letter stands for the row's own text.
  const std::string context = "a" + (chat                    ? chat->after
                                     : text_template.empty() ? ""
                                                             : TextTemplate(text_template).ending());
  for (const std::string& item : given) {
    // The word may itself be "=".
    const size_t sign = item.size() < 3 ? std::string::npos : item.rfind('=', item.size() - 2);
    const bool names_class = sign != std::string::npos && sign > 0;
    Word word = {names_class ? item.substr(0, sign) : "", names_class ? item.substr(sign + 1) : item};
    if (!words_.empty() && names_class != name_their_classes())
      refuse("--label-words: only some of the words name their class.\nWrite each of them as CLASS=WORD.");
    std::vector<int32_t> ids;
    for (const std::string& spelling : spellings_after(context, word.text, chat)) {
      if (ids.size() != 1) ids = tokens_after(context, word.spelling = spelling, tokenizer);
    }
    if (ids.size() != 1) {
      refuse(
          "--label-words: {} is {} for this model, and an answer must be a single token.\nChoose a shorter or more "
          "common word, "
          "such as Yes, or a letter that the prompt explains.",
          in_quotes(word.text), counted(std::ssize(ids), "token"));
    }
    word.id = ids.front();
    if (word.id == tokenizer.unknown_id() || word.id >= model.stored_vocabulary_size ||
        std::ranges::count(model.new_tokens, word.id, &NewToken::id) > 0)
      refuse("--label-words: the model does not know the word {}.\nChoose a common one, such as Yes.",
             in_quotes(word.text));
    if (const auto same = std::ranges::find(words_, word.id, &Word::id); same != words_.end())
      refuse("--label-words: {} and {} are the same token.\nGive each class a word of its own.", in_quotes(same->text),
             in_quotes(word.text));
    words_.push_back(std::move(word));
  }
}

std::vector<std::string> LabelWords::texts() const {
  std::vector<std::string> texts(words_.size());
  std::ranges::transform(words_, texts.begin(), [](const Word& word) {
    return word.text.substr(word.text.size() > 1 && word.text.starts_with(' ') ? 1 : 0);
  });
  return texts;
}

LabelScheme LabelWords::own_labels(std::optional<TaskKind> task) const {
  LabelScheme labels = {task.value_or(words_.size() == 2 ? TaskKind::binary : TaskKind::multiclass), {"label"}};
  if (labels.ranks()) return labels;
  labels.classes = texts();
  labels.accepts_positions = !name_their_classes();
  if (name_their_classes()) std::ranges::transform(words_, labels.classes.begin(), &Word::class_name);
  if (labels.task != TaskKind::binary) return labels;
  if (words_.size() > 2) refuse("--task: {} words cannot make a binary task.\nLeave --task out.", words_.size());
  std::optional<size_t> positive = positive_among(labels.classes, "");
  if (!positive) positive = positive_among(texts(), "");
  labels.positive_is_open = !positive;
  if (positive == 0 && !name_their_classes()) require_negative_first(std::array<std::string, 2>{"0", "1"});
  if (positive == 0) std::ranges::reverse(labels.classes);
  return labels;
}

// "Yes No" may be a slip, or the answers to a question that is put the other way round.
void LabelWords::require_negative_first(std::span<const std::string> classes) const {
  const std::vector<std::string> words = texts();
  if (positive_among(words, "") != 0) return;
  refuse(
      "--label-words: the word for the negative class must come first, and {0} sounds positive.\nWrite --label-words "
      "{1} {2}. If {0} does stand for the class {3}, write {4}.",
      in_quotes(words[0]), printable(words[1]), printable(words[0]), in_quotes(classes[0]), as_pairs(classes, words));
}

std::vector<LabelWords::Word> LabelWords::in_order_of(const LabelScheme& labels) const {
  const std::vector<std::string> classes = classes_with_words(labels);
  if (classes.size() != words_.size()) {
    refuse("--label-words: has {} words, and there are {} classes: {}.\nGive a word for each.", words_.size(),
           classes.size(), quoted_list(classes));
  }
  const ClassIndex index(classes);
  std::vector<Word> ordered(words_.size());
  size_t placed = 0;
  bool keeps_order = true;
  for (const Word& word : words_) {
    const std::optional<size_t> place =
        name_their_classes() ? index.find(word.class_name) : class_spelled_as(classes, word.text);
    if (name_their_classes() && (!place || !ordered[*place].text.empty())) {
      refuse("--label-words: {} is {}.\nThe classes are {}.", in_quotes(word.class_name),
             place ? "named twice" : "not a class", quoted_list(classes));
    }
    if (!place || !ordered[*place].text.empty()) continue;
    ordered[*place] = word;
    ++placed;
    keeps_order &= &word == &words_[*place];
  }
  if (placed == words_.size()) return ordered;
  // Numbers have an order, and so have a negative and a positive class. Other classes are only sorted by their names.
  const bool have_an_order =
      labels.task == TaskKind::multiclass
          ? std::ranges::all_of(classes, [](const std::string& name) { return parse_number(name).has_value(); })
          : !labels.positive_is_open;
  if (!have_an_order || !keeps_order) {
    refuse(
        "--label-words: it is not clear which word is for which of the classes {}.\nName each word's class, in the "
        "form {}.",
        quoted_list(classes), as_pairs(classes, std::vector<std::string>(classes.size(), "WORD")));
  }
  if (classes.size() == 2) require_negative_first(classes);
  return words_;
}

OutputStart LabelWords::rows_for(const LabelScheme& labels) const {
  const std::vector<Word> words = in_order_of(labels);
  if (labels.task != TaskKind::multiclass) return {{.row = words[1].id, .minus_row = words[0].id}};
  OutputStart rows(words.size());
  std::ranges::transform(words, rows.begin(), [](const Word& word) { return OutputRow{.row = word.id}; });
  return rows;
}

std::string LabelWords::description(const LabelScheme& labels) const {
  std::vector<std::string> parts = classes_with_words(labels);
  std::ranges::transform(in_order_of(labels), parts, parts.begin(), [](const Word& word, const std::string& name) {
    return fmt::format("{} (token {}) for {}", in_quotes(word.spelling), word.id, in_quotes(name));
  });
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace tightfit
