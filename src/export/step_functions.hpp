#pragma once
#include <algorithm>
#include <cmath>
#include <string_view>

#include "rules/activation.hpp"

namespace evinet::steps {

/// A function of up to three entries: its value, and how each export spells it, as fmt patterns.
///
/// C calls only what avr-libc has, and the helpers of its template. ONNX is in postfix, with operators that ONNX
/// Runtime has for doubles. Excel has no `^`, which there binds less tightly than a minus sign, and no infinity.
struct Function {
  double (*value)(const double* x);
  std::string_view c, python, onnx, excel, sympy, latex, html;
};

// Formulas do their own arithmetic, and few of them have guards or the uncertainty, so some rows end early.
// clang-format off
inline constexpr Function kAdd{
    [](const double* x) { return x[0] + x[1]; }, "{0} + {1}", "{0} + {1}", "{0} {1} Add"};
inline constexpr Function kSubtract{
    [](const double* x) { return x[0] - x[1]; }, "{0} - {1}", "{0} - {1}", "{0} {1} Sub"};
inline constexpr Function kMultiply{
    [](const double* x) { return x[0] * x[1]; }, "{0} * {1}", "{0} * {1}", "{0} {1} Mul"};
inline constexpr Function kDivide{
    [](const double* x) { return x[0] / x[1]; }, "{0} / {1}", "{0} / {1}", "{0} {1} Div"};
inline constexpr Function kExpm1{
    [](const double* x) { return std::expm1(*x); }, "exp_less_1({0})", "_expm1({0})",
    "{0} 0.5 Mul Tanh {0} Exp 1 Add Mul", "TANH(({0})/2)*(EXP({0}) + 1)", "(exp({0}) - 1)"};
inline constexpr Function kLog{
    [](const double* x) { return std::log(*x); }, "log({0})", "math.log({0})", "{0} Log", "LN({0})", "log({0})",
    R"(\ln({0}))"};
inline constexpr Function kAtLeast{
    [](const double* x) { return std::max(x[0], x[1]); }, "{0} < {1} ? {1} : {0}", "max({0}, {1})", "{0} {1} Max",
    "MAX({0},{1})"};
inline constexpr Function kAtMost{
    [](const double* x) { return std::min(x[0], x[1]); }, "{0} > {1} ? {1} : {0}", "min({0}, {1})", "{0} {1} Min",
    "MIN({0},{1})", "Min({0}, {1})"};
inline constexpr Function kSqrt{
    [](const double* x) { return std::sqrt(*x); }, "sqrt({0})", "math.sqrt({0})", "{0} Sqrt", "SQRT({0})",
    "sqrt({0})", "({0})^{{0.5}}"};
inline constexpr Function kClamp{
    [](const double* x) { return clamped(x[0], x[1], x[2]); }, "{0} < {1} ? {1} : {0} > {2} ? {2} : {0}",
    "min(max({0}, {1}), {2})", "{0} {1} Max {2} Min", "MIN(MAX({0},{1}),{2})", "Min(Max({0}, {1}), {2})",
    R"(\min(\max({0}, {1}), {2}))"};
inline constexpr Function kSquare{
    [](const double* x) { return *x * *x; }, "{0} * {0}", "{0} * {0}", "{0} {0} Mul", "POWER({0},2)", "({0})**2",
    "({0})^{{2}}", "({0})<sup>2</sup>"};
inline constexpr Function kExp{
    [](const double* x) { return std::exp(*x); }, "exp({0})", "_exp({0})", "{0} Exp", "EXP({0})", "exp({0})",
    R"(\exp({0}))", "exp({0})"};
inline constexpr Function kSin{
    [](const double* x) { return std::sin(*x); }, "sin({0})", "math.sin({0})", "{0} Sin", "SIN({0})", "sin({0})",
    R"(\sin({0}))", "sin({0})"};
inline constexpr Function kCos{
    [](const double* x) { return std::cos(*x); }, "cos({0})", "math.cos({0})", "{0} 1.5707963267948966 Add Sin",
    "COS({0})", "cos({0})", R"(\cos({0}))", "cos({0})"};
inline constexpr Function kTanh{
    [](const double* x) { return std::tanh(*x); }, "2 / (1 + exp(-2 * {0})) - 1", "math.tanh({0})", "{0} Tanh",
    "TANH({0})", "tanh({0})", R"(\tanh({0}))", "tanh({0})"};
inline constexpr Function kLogistic{
    [](const double* x) { return evinet::logistic(*x); }, "1 / (1 + exp(-{0}))", "1 / (1 + _exp(-{0}))",
    "1 1 {0} -1 Mul Exp Add Div",  // Sigmoid loses the digits of small values.
    "1/(1 + EXP(-MAX({0},-700)))", "1/(1 + exp(-({0})))", R"(\operatorname{{logistic}}({0}))", "logistic({0})"};
inline constexpr Function kSoftplus{
    [](const double* x) { return evinet::softplus(*x); }, "softplus({0})",
    "({0} if {0} > 0 else 0.0) + math.log1p(math.exp(-abs({0})))",
    // As in the C template: with t = exp(-|x|) and u = 1 + t, it adds ln(u) + (t - (u - 1)) / u.
    "{0} Abs -1 Mul Exp {0} Abs -1 Mul Exp 1 Add 1 Sub Sub {0} Abs -1 Mul Exp 1 Add Div "
    "{0} Abs -1 Mul Exp 1 Add Log Add {0} 0 Max Add",
    "IF({0}<-18,EXP({0}),MAX({0},0) + LN(1 + EXP(-ABS({0}))))", "log(1 + exp({0}))",
    R"(\operatorname{{softplus}}({0}))", "softplus({0})"};
// clang-format on

}  // namespace evinet::steps
