; Debug information that no compiler writes, but LLVM's verifier accepts.

@g = global i32 0, !dbg !DIGlobalVariableExpression(var: !4, expr: null)

define i32 @main() !dbg !3 {
  %x = load i32, ptr @g, !dbg !DILocation(line: 1, scope: !7)
  ret i32 %x
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "main", file: !2, unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DIGlobalVariable(name: "g", type: !5)
!5 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, elements: !{!{}, !DISubrange(count: 1)})
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = distinct !DILexicalBlock(scope: !3, file: !6)
