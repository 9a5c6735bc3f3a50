! Transposes a matrix with the kernel of transpose.okl, whose path is the argument, and checks the result.
program transpose_example
  use pantile
  implicit none
  integer, parameter :: rows = 300, cols = 200, tile = 32
  ! The kernel's rows are contiguous, so they run along Fortran's first axis.
  real, save :: a(cols, rows), b(rows, cols)
  character(4096) :: path
  type(pnt_device) :: device
  type(pnt_program) :: program
  type(pnt_kernel) :: kernel
  type(pnt_buffer) :: in, out

  call get_command_argument(1, path)
  call random_number(a)

  call pnt_device_open('auto', device)
  call pnt_program_from_file(device, path, program)
  call pnt_program_kernel(program, 'transpose', kernel)
  call pnt_buffer_create(device, PNT_F32, size(a), in)
  call pnt_buffer_create(device, PNT_F32, size(b), out)

  call pnt_buffer_write(in, a)
  call pnt_launch(kernel, [pnt_arg(rows), pnt_arg(cols), pnt_arg(tile), pnt_arg(in), pnt_arg(out)])
  call pnt_buffer_read(out, b)

  if (any(abs(b - transpose(a)) > 0)) error stop 'WRONG'
  print '(2a)', 'correct on ', pnt_device_name(device)

  call pnt_buffer_free(in)
  call pnt_buffer_free(out)
  call pnt_program_free(program)
  call pnt_device_free(device)
end program
