#error it is only looked for
