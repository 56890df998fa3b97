#include "spec/selector.hpp"

#include <fmt/format.h>

#include <iterator>

#include "base/error.hpp"
#include "base/text.hpp"

namespace gpubench {
namespace {

// nvidia-smi writes GPU- or MIG- in front; clinfo does not.
std::string bare_uuid(std::string_view text) {
  const std::string uuid = normalized(text);
  return uuid.starts_with("gpu-") || uuid.starts_with("mig-") ? uuid.substr(4) : uuid;
}

bool is_uuid(std::string_view text) {
  constexpr std::array<std::size_t, 5> digits{8, 4, 4, 4, 12};
  return std::ranges::equal(split(text, '-'), digits,
                            [](const std::string& group, std::size_t size) {
                              return group.size() == size && parse_unsigned(group, 16);
                            });
}

const Api* find_api(std::string_view name) {
  const auto* const found = std::ranges::find(apis, name, &Api::name);
  return found == apis.end() ? nullptr : found;
}

}  // namespace

std::optional<std::string> parse_pci_address(std::string_view text) {
  const auto halves = split(text, '.');
  auto fields = split(halves.front(), ':');
  if (fields.size() == 2) {
    fields.insert(fields.begin(), "0");
  }
  fields.push_back(halves.size() == 2 ? halves.back() : "0");
  std::vector<std::uint64_t> numbers;
  for (const std::string& field : fields) {
    if (const auto number = parse_unsigned(field, 16)) {
      numbers.push_back(*number);
    }
  }
  if (halves.size() > 2 || fields.size() != 4 || numbers.size() != 4) {
    return std::nullopt;
  }
  return pci_address(numbers[0], numbers[1], numbers[2], numbers[3]);
}

Selector Selector::parse(std::string_view text) {
  const std::string name = normalized(text);
  constexpr std::array<std::pair<std::string_view, Kind>, 3> groups{
      {{"gpu", Kind::gpu}, {"cpu", Kind::cpu}, {"all", Kind::all}}};
  std::vector<std::string_view> words;
  for (const auto& [word, kind] : groups) {
    if (name == word) {
      return {kind, name};
    }
    words.push_back(word);
  }
  const auto parts = split(name, ':');
  if (const Api* api = find_api(trim(parts.front()))) {
    if (parts.size() == 1) {
      return {Kind::backend, name};
    }
    if (const auto index = parse_unsigned(parts.back()); index && parts.size() == 2) {
      return {Kind::device, fmt::format("{}:{}", api->name, *index)};
    }
  }
  if (const std::string uuid = bare_uuid(name); is_uuid(uuid)) {
    return {Kind::uuid, uuid};
  }
  if (const auto address = parse_pci_address(name)) {
    return {Kind::pci, *address};
  }
  std::ranges::transform(apis, std::back_inserter(words), &Api::name);
  throw InputError(unknown_name_message("device", text, words) +
                   "; or name one device as cuda:0, by UUID or by PCI address");
}

bool Selector::matches(const DeviceInfo& device) const {
  switch (kind_) {
    case Kind::gpu:
    case Kind::cpu:
      return name_of(device.kind) == text_;
    case Kind::backend:
      return device.backend == text_;
    case Kind::device:
      return device.id() == text_;
    case Kind::uuid:
      return device.uuid && bare_uuid(*device.uuid) == text_;
    case Kind::pci:
      return device.pci == text_;
    case Kind::all:
      break;
  }
  return true;
}

bool Selector::concerns(const Api& api) const {
  switch (kind_) {
    case Kind::gpu:
      return api.reaches_gpus;
    case Kind::cpu:
      return api.reaches_cpus;
    case Kind::backend:
    case Kind::device:
      return names(api.name);
    case Kind::uuid:
    case Kind::pci:
      return api.reaches_gpus && api.is_native;
    case Kind::all:
      break;
  }
  return true;
}

bool Selector::names(std::string_view backend) const {
  return split(text_, ':').front() == backend;
}

bool Selector::wants_every_gpu() const {
  const Api* const api = find_api(text_);
  return kind_ == Kind::all || kind_ == Kind::gpu ||
         (api != nullptr && api->reaches_gpus && api->is_native);
}

}  // namespace gpubench
