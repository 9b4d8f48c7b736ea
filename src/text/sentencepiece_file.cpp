#include "text/sentencepiece_file.h"

#include <google/protobuf/io/coded_stream.h>
#include <sentencepiece_model.pb.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "text/component.h"

namespace tightfit::text {
namespace {

using Kind = SentencePieceFile::Kind;
using Proto = sentencepiece::ModelProto;
using Piece = Proto::SentencePiece;
using Trainer = sentencepiece::TrainerSpec;

// The largest published models have about 5 MB.
constexpr uint64_t kMaxModelBytes = uint64_t{64} << 20U;
// SentencePiece's trainer stops at 512 characters.
constexpr size_t kMaxPieceBytes = 2048;

[[noreturn]] void refuse_unreadable(const std::string& place) {
  refuse(
      "{}: is not a whole SentencePiece model.\nDownload it again. For a tiktoken file, as Llama 3 has, add the "
      "model's tokenizer.json.",
      place);
}

Kind kind_of(const Piece& piece, const std::string& place) {
  switch (piece.type()) {
    case Piece::NORMAL:
      return Kind::normal;
    case Piece::UNKNOWN:
      return Kind::unknown;
    case Piece::CONTROL:
      return Kind::control;
    case Piece::USER_DEFINED:
      return Kind::user_defined;
    case Piece::BYTE:
      return Kind::byte;
    default:
      refuse_unsupported(place, "UNUSED", "normal, unknown, control, user-defined and byte pieces");
  }
}

void append(const Piece& piece, SentencePieceFile& file) {
  const std::string_view text = piece.piece();
  const size_t id = file.kinds.size();
  if (text.empty() || text.size() > kMaxPieceBytes || !simdjson::validate_utf8(text) || !std::isfinite(piece.score())) {
    refuse_damaged(file.place, fmt::format("piece {} has no valid text and score", id));
  }
  file.tables.tokens.push_back(text);
  file.tables.ids.push_back(static_cast<int32_t>(id));
  file.tables.scores.push_back(piece.score());
  file.kinds.push_back(kind_of(piece, file.place));
}

// Moves the pieces into `file` and gives the rest. One message for them all would take ten times the file's size.
Proto read_fields(const std::string& content, SentencePieceFile& file) {
  constexpr uint32_t kLengthDelimited = 2;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(content.data()),
                                               static_cast<int>(content.size()));
  Proto settings;
  Proto field;
  for (int start = 0; start < std::ssize(content); start = input.CurrentPosition()) {
    int bytes = 0;
    const bool whole = (input.ReadTag() & 7U) == kLengthDelimited && input.ReadVarintSizeAsInt(&bytes) &&
                       input.Skip(bytes) && field.ParseFromArray(&content[start], input.CurrentPosition() - start);
    if (!whole) refuse_unreadable(file.place);
    if (field.pieces().empty()) {
      settings.MergeFrom(field);
    } else {
      append(field.pieces(0), file);
    }
  }
  // These follow the pieces, so a file that was cut between two fields lacks them.
  if (!settings.has_trainer_spec() || !settings.has_normalizer_spec()) refuse_unreadable(file.place);
  return settings;
}

void check_supported(const Proto& settings, const std::string& place) {
  const Trainer::ModelType type = settings.trainer_spec().model_type();
  if (type != Trainer::BPE && type != Trainer::UNIGRAM) {
    refuse_unsupported(place, type == Trainer::WORD ? "WORD" : "CHAR", "the model types BPE and UNIGRAM");
  }
  if (settings.trainer_spec().treat_whitespace_as_suffix()) {
    refuse_unsupported(place, "treat_whitespace_as_suffix", "spaces that start a piece");
  }
  if (!settings.normalizer_spec().escape_whitespaces()) {
    refuse_unsupported(place, "escape_whitespaces=false", "spaces that are spelled ▁");
  }
}

}  // namespace

SentencePieceFile read_sentencepiece_file(const Path& path) {
  SentencePieceFile file{.place = path.string()};
  const InputFile input(path);
  if (input.size() > kMaxModelBytes) {
    refuse_damaged(file.place, fmt::format("has {} bytes, and the limit is {}", input.size(), kMaxModelBytes));
  }
  std::string content(input.size(), '\0');
  input.read_at(0, std::as_writable_bytes(std::span(content)));
  const Proto settings = read_fields(content, file);
  check_supported(settings, file.place);

  if (std::ranges::count(file.kinds, Kind::unknown) != 1) refuse_damaged(file.place, "needs one unknown piece");
  file.unknown = static_cast<int32_t>(std::ranges::find(file.kinds, Kind::unknown) - file.kinds.begin());
  const Trainer& trainer = settings.trainer_spec();
  const auto piece_at = [&](int32_t id) {
    return std::string(id >= 0 && id < std::ssize(file.kinds) ? file.tables.tokens[id] : "");
  };
  file.bos = piece_at(trainer.bos_id());
  file.eos = piece_at(trainer.eos_id());
  file.bpe = trainer.model_type() == Trainer::BPE;
  file.byte_fallback = trainer.byte_fallback();
  file.dummy_prefix = settings.normalizer_spec().add_dummy_prefix();
  file.squeeze_spaces = settings.normalizer_spec().remove_extra_whitespaces();
  file.charsmap = settings.normalizer_spec().precompiled_charsmap();
  return file;
}

}  // namespace tightfit::text
