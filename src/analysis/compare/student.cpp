#include "analysis/compare/student.hpp"

#include <boost/math/distributions/students_t.hpp>

namespace gpubench {

double student_t(std::size_t degrees_of_freedom, double tail) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDouble> distribution(
      static_cast<double>(degrees_of_freedom));
  return quantile(complement(distribution, tail));
}

}  // namespace gpubench
