#pragma once

#include "backends/cuda/buffers.hpp"

// As the calls of Queue that have these names. The stream's GPU must be the current one.
namespace gpubench::cuda {

void copy_each(const PieceCopy& list, cudaStream_t stream);
void copy_batch(const PieceCopy& list, cudaStream_t stream);
void copy_rows(const RowCopy& rows, cudaStream_t stream);

}  // namespace gpubench::cuda
