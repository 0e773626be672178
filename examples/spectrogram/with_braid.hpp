#pragma once

#include <braid/pipeline.hpp>
#include <variant>

#include "frames.hpp"

namespace example::spectrogram {

using Input = std::variant<braid::File<float>, braid::Source<float>>;
using Output = std::variant<braid::File<float>, braid::Sink<float>>;

/// Turns samples into frames of levels until the input ends. `options.chunk_size` is a multiple of `hop`.
braid::PipelineReport with_braid(braid::Device device, const Input& input, const Output& output,
                                 const braid::PipelineOptions& options);

}  // namespace example::spectrogram
