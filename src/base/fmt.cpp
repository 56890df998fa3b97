// The part of fmt that is not inline. Compiling it into every file would take seconds each, and
// distributions ship it as a shared library, which the hosts that run gpubench need not have.
#include <fmt/format-inl.h>

FMT_BEGIN_NAMESPACE
namespace detail {

// The templates that fmt's headers only declare.
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> thousands_sep_impl(locale_ref);
template char decimal_point_impl(locale_ref);
#if FMT_VERSION < 100000
template void vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#elif FMT_VERSION < 110100
template void vformat_to<char>(buffer<char>&, string_view, vformat_args<char>::type, locale_ref);
#endif

}  // namespace detail

#if FMT_VERSION < 120000
template std::locale detail::locale_ref::get<std::locale>() const;
#else
template std::locale locale_ref::get<std::locale>() const;
#endif
FMT_END_NAMESPACE
