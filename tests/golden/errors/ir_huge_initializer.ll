; error: in global 'g': it takes the module's data past 2 GiB
@g = global { [100000000000 x i8], i8 } { [100000000000 x i8] zeroinitializer, i8 1 }
