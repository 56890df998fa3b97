// Stands in for both NVML and the CUDA driver. A card's bus number is its place in `cards`.

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace {

constexpr int success = 0;
constexpr int not_supported = 3;

struct Card {
  std::string_view pci;
  unsigned generation = 5;
  unsigned width = 16;
  unsigned max_width = 16;
  unsigned clock = 1980;
  unsigned long long reasons = 0;
  unsigned processes = 1;
  unsigned mig = 0;
  unsigned c2c = 0;
  int integrated = 0;
  int native_atomics = 0;
  bool answers_nvml = true;
};

constexpr std::array cards{Card{.pci = "0000:00:00.0", .reasons = 0x1},
                           Card{.pci = "0000:01:00.0",
                                .generation = 3,
                                .width = 8,
                                .clock = 700,
                                .reasons = 0x48,
                                .processes = 3},
                           Card{.pci = "0000:02:00.0", .processes = 5, .mig = 1},
                           Card{.pci = "0000:03:00.0", .c2c = 1},
                           Card{.pci = "0000:04:00.0", .native_atomics = 1},
                           Card{.pci = "0000:05:00.0", .integrated = 1},
                           Card{.pci = "0000:06:00.0", .answers_nvml = false},
                           Card{.pci = "0000:07:00.0", .width = 8, .max_width = 8}};

template <class Value>
int answer(const Card* card, Value* result, Value value) {
  *result = card->answers_nvml ? value : 99;
  return card->answers_nvml ? success : not_supported;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's
extern "C" {

int nvmlInit_v2() {
  return success;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* pci, const Card** card) {
  *card = std::ranges::find(cards, pci, &Card::pci);
  return *card == cards.end() ? not_supported : success;
}

int nvmlDeviceGetMaxPcieLinkGeneration(const Card* card, unsigned* generation) {
  return answer(card, generation, 5U);
}

int nvmlDeviceGetMaxPcieLinkWidth(const Card* card, unsigned* width) {
  return answer(card, width, card->max_width);
}

int nvmlDeviceGetCurrPcieLinkGeneration(const Card* card, unsigned* generation) {
  return answer(card, generation, card->generation);
}

int nvmlDeviceGetCurrPcieLinkWidth(const Card* card, unsigned* width) {
  return answer(card, width, card->width);
}

int nvmlDeviceGetClockInfo(const Card* card, unsigned type, unsigned* mhz) {
  return answer(card, mhz, type == 1 ? card->clock : 2619U);
}

// Under its older name alone.
int nvmlDeviceGetCurrentClocksThrottleReasons(const Card* card, unsigned long long* reasons) {
  return answer(card, reasons, card->reasons);
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Card* card, unsigned* count, void* /*list*/) {
  return answer(card, count, card->processes);
}

int nvmlDeviceGetMigMode(const Card* card, unsigned* current, unsigned* pending) {
  *pending = 1;
  return answer(card, current, card->mig);
}

int nvmlDeviceGetC2cModeInfoV(const Card* card, unsigned* is_on) {
  return answer(card, is_on, card->c2c);
}

int cuInit(unsigned /*flags*/) {
  return success;
}

int cuDeviceGetByPCIBusId(int* ordinal, const char* pci) {
  const auto* const card = std::ranges::find(cards, pci, &Card::pci);
  *ordinal = static_cast<int>(card - cards.begin());
  return card == cards.end() ? not_supported : success;
}

// The card's number stands where the pointer leads.
int cuPointerGetAttribute(void* ordinal, int /*attribute*/, unsigned long long pointer) {
  const int card = *std::bit_cast<const int*>(pointer);
  *static_cast<int*>(ordinal) = card;
  return card < 0 ? not_supported : success;
}

int cuDeviceGet(int* card, int ordinal) {
  *card = ordinal;
  return success;
}

int cuDeviceGetName(char* name, int /*length*/, int /*card*/) {
  std::ranges::copy("H100", name);
  return success;
}

int cuDeviceGetUuid_v2(unsigned char* uuid, int card) {
  std::fill_n(uuid, 16, card);
  return success;
}

int cuDeviceGetAttribute(int* value, int attribute, int ordinal) {
  const Card& card = cards.at(static_cast<std::size_t>(ordinal));
  using Answer = std::pair<int, int>;
  const std::array answers{Answer{18, card.integrated},
                           Answer{36, 2'619'000},
                           Answer{37, 5120},
                           Answer{38, 52'428'800},
                           Answer{86, card.native_atomics},
                           Answer{33, ordinal},
                           Answer{34, 0},
                           Answer{50, 0}};
  const auto* const found = std::ranges::find(answers, attribute, &Answer::first);
  if (found == answers.end()) {
    return not_supported;
  }
  *value = found->second;
  return success;
}
}
// NOLINTEND(readability-identifier-naming)
