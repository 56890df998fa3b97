#pragma once

#include "analysis/offload.hpp"
#include "core/json_fwd.hpp"
#include "output/document.hpp"

namespace gpubench {

Document offload_document(const Offload& offload);
Json offload_json(const Offload& offload);

}  // namespace gpubench
