#include "signature/function_name.h"

#include <gtest/gtest.h>

#include <random>

namespace fwk::signature {
namespace {

std::string parsed(std::string_view function) {
  std::string name;
  append_function_name(function, name);
  return name;
}

void expect_names(std::initializer_list<std::pair<std::string_view, std::string_view>> cases) {
  for (const auto& [function, name] : cases) EXPECT_EQ(parsed(function), name) << function;
}

TEST(FunctionName, DropsQualifiersAndReturnTypes) {
  expect_names({
      {"f() noexcept", "f"},
      {"f() noexcept(true)", "f"},
      {"A::f() const &&", "A::f"},
      {"A::f() const volatile", "A::f"},
      {"A::f const", "A::f"},
      {"set_const", "set_const"},
      {"static void * A<B>::f(unsigned __int64)", "A<T>::f"},
      {"char const *f (int)", "f"},
      {"std::vector<int> const& A::f<int>(int) const", "A::f<T>"},
      {"void (anonymous namespace)::f<int>()", "(anonymous namespace)::f<T>"},
      {"void `anonymous namespace'::f(void)", "(anonymous namespace)::f"},
      {"public: virtual void __cdecl A::f(void)const __ptr64", "A::f"},
      {"decltype ((g)({parm#1})) f<int>(int)", "f<T>"},
      {"auto f(int) -> std::string", "f"},
      {"void (*handler(int))(int)", "handler"},
      {"non-virtual thunk to A::f()", "A::f"},
      {"void f<(1>2), void (*)(int)>()", "f<T>"},
  });
}

TEST(FunctionName, DropsWhatCompilersAdd) {
  expect_names({
      {"f(int) [clone .cold.12]", "f"},
      {"f [clone .isra.0] [clone .cold]", "f"},
      {"f(int) (.cold)", "f"},
      {"f.constprop.0.cold", "f"},
      {"f.llvm.8127361", "f"},
      {"A::name[abi:cxx11]() const", "A::name"},
      {"memcpy@@GLIBC_2.14", "memcpy"},
  });
}

TEST(FunctionName, KeepsOperators) {
  expect_names({
      {"operator<(A const&, A const&)", "operator<"},
      {"A::operator<=>(A const&) const", "A::operator<=>"},
      {"bool operator< <int>(A<int>, A<int>)", "operator<"},
      {"std::ostream& operator<< <char>(std::ostream&, A)", "operator<<"},
      {"operator<<int>(A)", "operator<"},
      {"A<int>::operator->() const", "A<T>::operator->"},
      {"A::operator()(int) const", "A::operator()"},
      {"A::operator()", "A::operator()"},
      {"A::operator&", "A::operator&"},
      {"void* operator new[](unsigned long)", "operator new[]"},
      {"A::operator std::vector<int>() const", "A::operator std::vector<T>"},
      {"sort<&A::operator< >(int)", "sort<T>"},
      {"A::operator_table()", "A::operator_table"},
  });
}

TEST(FunctionName, LambdasLoseTheirNumbers) {
  expect_names({
      {"A::f(int) const::{lambda(int)#2}::operator()(int) const", "A::f::{lambda}::operator()"},
      {"f()::'lambda0'(int)::operator()(int) const", "f::{lambda}::operator()"},
      {"f()::$_12::operator()() const", "f::$::operator()"},
      {"`A::f'::`2'::<lambda_1>::operator()", "A::f::<lambda>::operator()"},
      {"A::`scalar deleting destructor'(unsigned int)", "A::`scalar deleting destructor'"},
  });
}

TEST(FunctionName, KnowsOtherLanguages) {
  expect_names({
      {"shop::pay::h0123456789abcdef", "shop::pay"},
      {"<shop::Cart<u8> as core::ops::Drop>::drop", "<shop::Cart<T> as core::ops::Drop>::drop"},
      {"<shop::Cart>::total::{closure#1}", "<shop::Cart>::total::{closure}"},
      {"shop::run::{{closure}}", "shop::run::{{closure}}"},
      {"shop::call<fn() -> u8, u8>", "shop::call<T>"},
      {"shop::call<&'a str>::inner", "shop::call<T>::inner"},
      {"core::slice::<impl [T]>::sort", "core::slice::<impl [T]>::sort"},
      {"-[Cart addItem:count:]", "-[Cart addItem:count:]"},
      {"main.(*Cart).Total", "main.(*Cart).Total"},
      {"größe(int)", "größe"},
  });
}

TEST(FunctionName, PlaceholdersAreNoNames) {
  expect_names({{"<name omitted>", ""}, {"<unknown in a.dll>", ""}, {"??", ""}, {"const", ""}});
}

TEST(FunctionName, NeverTouchesEarlierText) {
  const std::vector<std::string_view> pieces = {"a", "::", "<", ">", "(", ")",        "(*",    "`",
                                                "'", "{",  "}", "[", " ", "operator", "const", "."};
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    std::string function;
    for (size_t n = random() % 12; n > 0; --n) function += pieces[random() % pieces.size()];
    std::string out = "before:: ";
    append_function_name(function, out);
    ASSERT_EQ(out, "before:: " + parsed(function)) << function;
  }
}

}  // namespace
}  // namespace fwk::signature
