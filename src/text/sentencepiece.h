// A SentencePiece model becomes a pipeline like any other. An export can then hold that very pipeline, and give the
// same ids in Transformers, whose own conversion of these files disagrees with SentencePiece about spaces.
#pragma once

#include "text/tokenizer_source.h"

namespace tightfit::text {

// For XLM-R's class, whose ids are fairseq's.
LoadedTokenizer load_fairseq_sentencepiece(const Path& folder, const Path& path);
// For Llama and its kin, whose ids are the model's own.
LoadedTokenizer load_sentencepiece(const Path& folder, const Path& path);

// For a class that takes only the pieces and their scores, as DeBERTa's does.
LoadedTokenizer load_sentencepiece_pieces(const Path& folder, const Path& path);

}  // namespace tightfit::text
