#pragma once

#include "analysis/piece_study.hpp"
#include "output/formats/document.hpp"

namespace gpubench {

// Each size of piece with its figures and its winner, and from what size plain calls will do.
Section section_of(const PieceStudy& study);

}  // namespace gpubench
