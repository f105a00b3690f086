; The scope of the location is a file. Such debug information is dropped, and the code compiled.

define i32 @main() !dbg !3 {
  ret i32 0, !dbg !DILocation(line: 1, scope: !2)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "main", file: !2, unit: !0, spFlags: DISPFlagDefinition)
