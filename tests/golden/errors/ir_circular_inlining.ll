; error: a debug scope lies within itself
define void @f() !dbg !3 {
  ret void, !dbg !4
}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DILocation(scope: !3, inlinedAt: !4)
