; error: in global 'g': a type has 2^64 bits or more
@g = global [9223372036854775809 x i16] zeroinitializer
