; error: global 'second' takes the module's data past 2 GiB
@first = global i8 1
@second = global i8 2, align 4294967296
