// PostgreSQL's built-in functions that are computed inline. The code covers only the usual case.
// On an overflow, a NaN or anything else it goes to a block that calls the function itself, so
// every error is PostgreSQL's own.
#pragma once

#include "tools/postgres/emitter.h"

namespace lathe::postgres {

/// What a Datum holds. Dates and times are integers.
enum class Kind : uint8_t {
  Bool,
  Int16,
  Int32,
  Int64,
  Oid,
  Float32,
  Float64,
  Numeric,
  Text,
  PaddedText
};

struct Operator {
  enum class Form : uint8_t {
    Binary,
    /// These three ignore any second argument. A cast is to the `right` kind.
    Cast,
    Negate,
    Increment,
  };

  Form form = Form::Binary;
  Op op = Op::Add;
  Kind left = Kind::Bool;
  Kind right = Kind::Bool;

  bool isComparison() const { return form == Form::Binary && op >= Op::Eq && op <= Op::Ge; }
};

/// The name of a built-in function in C, which several in SQL may share. Empty for any other.
std::string_view builtInNameOf(const FmgrInfo& function);

/// None unless the function is computed inline. All such are strict.
std::optional<Operator> operatorOf(const FunctionCallInfoBaseData& call);

/// Takes and gives Datums, which are not null.
Value emitOperator(Emitter& e, const Operator& what, Value lhs, Value rhs, Block unusual);

/// The same with the call for the unusual cases.
Value emitOperatorOrCall(Emitter& e, const Operator& what, FunctionCallInfo call, Value lhs,
                         Value rhs);

}  // namespace lathe::postgres
