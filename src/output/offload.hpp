#pragma once

#include "analysis/offload/prediction.hpp"
#include "base/json_fwd.hpp"
#include "output/formats/document.hpp"

namespace gpubench {

Document offload_document(const Offload& offload);
Json offload_json(const Offload& offload);

}  // namespace gpubench
