#pragma once

namespace gpubench {

// A base class for owners of a resource, which can be neither copied nor moved.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource(Resource&&) = delete;
  Resource& operator=(const Resource&) = delete;
  Resource& operator=(Resource&&) = delete;
  virtual ~Resource() = default;
};

}  // namespace gpubench
