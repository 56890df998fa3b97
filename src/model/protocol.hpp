#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "model/discovery.hpp"
#include "model/job.hpp"
#include "model/lap.hpp"
#include "model/outcome.hpp"

// A runner and the front end exchange lines of JSON over a socket. The runner speaks first, with
// its Discovery. Then, until the socket is closed, it answers each Request with any number of
// Progress messages and one Reply.
namespace gpubench::protocol {

// The socket's number in the runner. It is not stdout, since runtimes print there.
inline constexpr int descriptor = 3;

// A runner's only argument, if no case will use more than two queues of a device.
inline constexpr const char* two_queues_flag = "--two-queues";

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The runner belongs to another version of gpubench.
class OtherVersion : public Error {
 public:
  using Error::Error;
};

// What a runner is asked before a collective across hosts.
enum class Preparation : std::uint8_t { load_nccl, make_communicator_id };
constexpr auto enum_names(Preparation /*tag*/) {
  return names("load_nccl", "make_communicator_id");
}

struct Readiness {
  // Why the runner cannot take part; empty if it can.
  std::string refusal;
  std::string communicator_id;
};

struct Request {
  // Counts a runner's requests, so that a stray answer is not taken for another's.
  std::uint64_t serial = 0;
  Job job;
  double batch_seconds = default_batch_seconds;
  // The size of the largest case in pinned memory that this runner is to get.
  std::uint64_t most_pinned_bytes = 0;
  // Instead of opening the job's devices, the runner reads the errors that they have had since its
  // discovery, or since the last such request.
  bool reads_errors = false;
  // Either is in place of a job.
  std::optional<Preparation> preparation;
  std::optional<LapJob> lap;
  // When the runner is to give up a collective that has not ended.
  double collective_timeout_seconds = 0;
};

struct Reply {
  std::uint64_t serial = 0;
  // One for each of the job's flows.
  std::vector<Outcome> outcomes;
  // One for each of its devices, if errors were asked for.
  std::vector<Facts> errors;
  // Of a preparation.
  Readiness readiness;
  // Without GPUs unless a lap was asked for.
  Lap lap;
};

// Each ends in a newline.
std::string encode(const Discovery& discovery);
std::string encode(const Request& request);
std::string encode(const Progress& progress);
std::string encode(const Reply& reply);

// Each throws Error for a line that is not that message, or that makes no sense.
Discovery decode_discovery(std::string_view line, std::string_view backend);
Request decode_request(std::string_view line);
std::variant<Progress, Reply> decode_answer(std::string_view line, const Request& request);

}  // namespace gpubench::protocol
