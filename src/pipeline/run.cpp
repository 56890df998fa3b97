#include "pipeline/run.hpp"

#include "spec/write.hpp"

namespace gpubench {

Run begin_run(const Spec& spec, Labels labels) {
  return {.head = {.build = this_build(),
                   .started = std::time(nullptr),
                   .labels = std::move(labels),
                   .spec = spec_to_text(spec),
                   .spec_name = spec.name,
                   .host = describe_host(SystemFiles{})}};
}

}  // namespace gpubench
