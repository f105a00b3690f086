; error: in global 'distance': no relocation can express this constant
@a = external global i8
@b = external global i8
@distance = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64))
