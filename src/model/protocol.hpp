#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "model/discovery.hpp"
#include "model/result.hpp"

// A runner and the front end exchange lines of JSON over a socket. The runner speaks first, with
// its Discovery; then it answers each Request with a Reply, until the socket is closed.
namespace gpubench::protocol {

// Not stdout, since runtimes print there.
inline constexpr int descriptor = 3;

// How the Error for a runner of another version begins.
inline constexpr std::string_view other_version_words = "is from gpubench";

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Request {
  std::uint64_t serial = 0;
  // One; or source and destination; or all that work together.
  std::vector<std::size_t> devices;
  Case work;
  double batch_seconds = default_batch_seconds;
};

struct Reply {
  std::uint64_t serial = 0;
  // One, or one for each device that worked together.
  std::vector<Outcome> outcomes;
};

// Each ends in a newline.
std::string encode(const Discovery& discovery);
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// Each throws Error for a line that is not that message, or that makes no sense.
Discovery decode_discovery(std::string_view line, std::string_view backend);
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line, const Request& request);

}  // namespace gpubench::protocol
