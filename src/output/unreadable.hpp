#pragma once

#include "base/json_fwd.hpp"
#include "output/formats/document.hpp"
#include "output/formats/junit.hpp"
#include "report/folder.hpp"

// Every format names the reports that could not be read, since stderr is seldom kept with it.
namespace gpubench {

void add_unreadable(Document& document, std::span<const UnreadableReport> reports);
void add_unreadable(TestSuite& suite, std::span<const UnreadableReport> reports);
Json unreadable_json(std::span<const UnreadableReport> reports);

}  // namespace gpubench
