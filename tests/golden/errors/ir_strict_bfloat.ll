; error: a bfloat result has no exception flags and no rounding mode
define bfloat @f(bfloat %x) strictfp {
  %r = call bfloat @llvm.experimental.constrained.fadd(bfloat %x, bfloat %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret bfloat %r
}
