#include "model/protocol.hpp"

#include "support/cases.hpp"

namespace gpubench::test {
namespace {

TEST(Protocol, CarriesEveryAxisOfACase) {
  Case timed = transfer(Benchmark::d2h, 5'000'000'001, Memory::pageable);
  timed.wait = Wait::each;
  timed.clock = Clock::device;
  timed.numa = "3";
  timed.offset = 4097;
  timed.together = true;
  for (const Case& work : {timed, square(8, ElementType::c64, Method::naive)}) {
    const auto request = protocol::decode_request(
        protocol::encode(protocol::Request{.serial = 7, .job = job_of(work, {2, 0})}));
    EXPECT_EQ(request.job.flows.at(1).work, work);
    EXPECT_THAT(request.job.devices, testing::ElementsAre(2, 0));
  }
}

TEST(Protocol, CarriesSamplesToTheLastBit) {
  const Outcome sent{.verified = true,
                     .samples = {1.0 / 3, 2.7e-9},
                     .extras = {.forward_gb_per_s = 1,
                                .reverse_gb_per_s = 2,
                                .together_gb_per_s = 3,
                                .direct_peer_access = true,
                                .huge_pages_granted = false,
                                .host_numa_nodes = {0, 2}}};
  const auto reply = std::get<protocol::Reply>(protocol::decode_answer(
      protocol::encode(protocol::Reply{.outcomes = {sent}}), {.job = job_of(d2d(8))}));
  EXPECT_EQ(reply.outcomes.at(0).samples, sent.samples);
  EXPECT_EQ(reply.outcomes.at(0).extras, sent.extras);
}

TEST(Protocol, RefusesAFigureThatCannotBeTrusted) {
  const std::vector<Outcome> outcomes{{.verified = true},
                                      {.verified = true, .samples = {1, 0}},
                                      {.verified = true, .samples = {-1}},
                                      {.verified = true, .samples = {NAN}},
                                      {.verified = false, .samples = {1}},
                                      {.samples = {1}},
                                      {.status = Status::skipped}};
  for (const Outcome& outcome : outcomes) {
    const std::string line = protocol::encode(protocol::Reply{.outcomes = {outcome}});
    EXPECT_THROW(protocol::decode_answer(line, {.job = job_of(d2d(8))}), protocol::Error) << line;
  }
}

TEST(Protocol, RefusesProgressOfADeviceThatTheJobLacks) {
  const protocol::Request request{.job = job_of(d2d(8))};
  EXPECT_NO_THROW(protocol::decode_answer(protocol::encode(Progress{.device = 0}), request));
  EXPECT_THROW(protocol::decode_answer(protocol::encode(Progress{.device = 1}), request),
               protocol::Error);
}

TEST(Protocol, RefusesARunnerOfAnotherVersion) {
  EXPECT_THAT([] { protocol::decode_discovery(R"({"gpubench_version": "99.0"})", "cuda"); },
              testing::ThrowsMessage<protocol::Error>(testing::HasSubstr("99.0")));
}

TEST(Protocol, SurvivesADeviceNameThatIsNotUtf8) {
  const Discovery sent{.devices = {{.name = "GPU \xFF"}}};
  const DeviceInfo device =
      protocol::decode_discovery(protocol::encode(sent), "opencl").devices.at(0);
  EXPECT_EQ(device.name, "GPU \uFFFD");
  EXPECT_EQ(device.id(), "opencl:0");
}

}  // namespace
}  // namespace gpubench::test
