#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace gpubench {

struct Examples {
  std::string_view command;
  std::string_view lines;
};

inline constexpr std::string_view general_examples = R"(
  gpubench check                   may jobs run on this node?
  gpubench soak --duration 30m     does it stay healthy under load?
  gpubench                         the default spec on every GPU
  gpubench run quick --device cuda:0
  gpubench show results --format html > report.html
  gpubench compare old.json new.json
  gpubench fleet results --hosts 64
  gpubench show --help             a command's flags, and more examples)";

inline constexpr auto command_examples = std::to_array<Examples>({
    {"check", R"(
  gpubench check
  gpubench check --gpus 8 --if-busy skip
  gpubench check --like healthy.json --output results
  gpubench check saved.json --format json)"},
    {"soak", R"(
  gpubench soak --duration 30m
  gpubench soak --duration 8h --gpus 8 --output burn-in.json
  gpubench soak --duration 90s --device cuda:3 --size 8GiB
  gpubench show burn-in.json       its timeline)"},
    {"run", R"(
  gpubench run                     the default spec on every GPU
  gpubench run quick --device cuda:0
  gpubench run --benchmark h2d,d2h --size 4KiB..1GiB --format csv
  gpubench run full --dry-run      the cases, their memory and their time
  gpubench run results/old.json    the same measurement again)"},
    {"list", R"(
  gpubench list
  gpubench list devices --verbose  with what the runtimes print
  gpubench list topology           what connects the GPUs)"},
    {"show", R"(
  gpubench show node17.json --device cuda:3
  gpubench show results --format html > report.html
  gpubench show monday.json tuesday.json --format csv > all.csv
  gpubench show --side-by-side h100/ h200.json
  gpubench show node17.json --anonymous --format json > to-post.json
  zcat node17.json.gz | gpubench show -)"},
    {"compare", R"(
  gpubench compare old.json new.json
  gpubench compare baselines new.json --if-no-baseline pass
  gpubench compare baselines new.json --since 2026-12-01 --tolerance p2p=2
  gpubench compare runs-a/ runs-b/  did the change from A to B help?
  gpubench compare new.json --map cuda=opencl)"},
    {"fleet", R"(
  gpubench fleet results --hosts nodes.txt
  gpubench fleet results --format hosts
  gpubench fleet results --format html > fleet.html
  gpubench fleet results --ignore link_narrow)"},
    {"history", R"(
  gpubench history nights
  gpubench history nights --format html > history.html
  gpubench history nights --since 2026-12-01 --tolerance p2p=2)"},
    {"offload", R"(
  gpubench run offload --output costs.json
  gpubench offload costs.json --upload 1GB --download 1GB --traffic 4GB
  gpubench offload costs.json --upload 1GB --download 0 --traffic 2GB --repeat 100)"},
    {"import", R"(
  gpubench import nvbandwidth.log > old.json
  gpubench import nvbandwidth.log --size 64MiB --host node17 > node17.json
  pdsh -w 'node[01-64]' bandwidthTest | gpubench import - --output reports)"},
});

// What follows the flags in a command's help; for any other word, in the program's.
inline std::string help_footer(std::string_view command) {
  const auto* const own = std::ranges::find(command_examples, command, &Examples::command);
  return "Examples:" + std::string{own == command_examples.end() ? general_examples : own->lines} +
         R"(

Exit codes: 0 passed, 1 a fault, a regression, an outlier or an unmet expectation, 2 bad input,
3 the machine failed, 128+N ended by signal N.)";
}

}  // namespace gpubench
