! Calls each procedure of the module, on `cpu`.
program module_test
  use, intrinsic :: iso_c_binding
  use pantile
  implicit none

  character(*), parameter :: source = &
    'typedef struct { int tag; double weight; } item;' // &
    '@kernel void store(int a, long b, float c, double d, bool e, item f, const int *none, double *out) {' // &
    '  for (int i = 0; i < 1; ++i; @outer) {' // &
    '    out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f.tag * f.weight;' // &
    '    out[6] = none ? 0 : FIRST + SECOND;' // &
    '  }' // &
    '}' // &
    '@kernel void allocate(int count, int *fits) {' // &
    '  for (int i = 0; i < 1; ++i; @outer) { float *block = team_alloc(float, count, 1); *fits = block != NULL; }' // &
    '}'
  type(pnt_device) :: device
  type(pnt_program) :: program
  integer :: stat

  call pnt_device_open('cpu,workers=1  ', device)
  call expect(pnt_device_name(device) == 'cpu', 'the name')
  call pnt_program_from_string(device, source, program, stat=stat)
  call expect_failure(PNT_ERROR_SOURCE, 'FIRST')
  call pnt_program_from_string(device, source, program, defines=['FIRST=4  ', 'SECOND=30'], include_dirs=['.'], &
                               specialize=PNT_SPECIALIZE_NEVER, no_fma=.true.)
  call test_layout
  call test_arguments
  call test_copies
  call test_scratch
  call test_never_compile
  call pnt_program_free(program)
  call pnt_device_free(device)
  call pnt_device_free(device)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop 'wrong: '//what
  end subroutine

  subroutine expect_failure(status, phrase)
    integer, intent(in) :: status
    character(*), intent(in) :: phrase
    character(:), allocatable :: message
    message = pnt_last_error()
    call expect(stat == status .and. index(message, phrase) > 0, phrase//' in '//message)
  end subroutine

  subroutine test_layout
    interface
      subroutine header_facts(facts) bind(c)
        import
        integer(c_size_t), intent(out) :: facts(5)
      end subroutine
    end interface
    type(pnt_launch_options), target :: options
    type(pnt_arg) :: arg
    integer(c_size_t) :: facts(5), offset
    call header_facts(facts)
    offset = transfer(c_loc(options%block), offset) - transfer(c_loc(options), offset)
    call expect(all(facts == [integer(c_size_t) :: c_sizeof(arg), c_sizeof(options), offset, PNT_ERROR_FINDINGS, &
                              PNT_F64]), 'the layout')
  end subroutine

  subroutine test_arguments
    type, bind(c) :: item
      integer(c_int) :: tag
      real(c_double) :: weight
    end type
    type(item), target :: given
    real(c_double), target :: results(7)
    type(pnt_kernel) :: kernel
    type(pnt_buffer) :: none, out, wrong
    type(pnt_arg) :: args(8)
    given = item(3, 0.5)
    results = 0
    call pnt_program_kernel(program, 'store', kernel)
    call pnt_buffer_wrap(device, PNT_F64, size(results), c_loc(results), out)
    call expect(c_associated(pnt_buffer_native(out), c_loc(results)), 'the native pointer')
    args = [pnt_arg(-1), pnt_arg(2_c_int64_t**40), pnt_arg(0.25), pnt_arg(0.1d0), pnt_arg(.true.), &
            pnt_arg(c_loc(given), c_sizeof(given)), pnt_arg(none), pnt_arg(out)]
    call pnt_launch(kernel, args)
    call expect(all(abs(results - [-1d0, 2d0**40, 0.25d0, 0.1d0, 1d0, 1.5d0, 34d0]) <= 0), 'the arguments')

    call pnt_buffer_create(device, PNT_F32, 7_c_int64_t, wrong)
    call pnt_launch(kernel, [args(:7), pnt_arg(wrong)], stat=stat)
    call expect_failure(PNT_ERROR_ARGUMENT, "'out'")
    call pnt_launch(kernel, [pnt_arg(1.0), args(2:)], stat=stat)
    call expect_failure(PNT_ERROR_ARGUMENT, 'expected an integer')
    call pnt_buffer_free(wrong)
    call pnt_buffer_free(out)
  end subroutine

  subroutine test_copies
    type(pnt_buffer) :: buffer, slice
    type(pnt_stream) :: stream
    integer, target :: grid(2, 3), part(2)
    integer(c_int64_t) :: wide
    real(c_float) :: narrow(2)
    real(c_double) :: reals(4)
    complex(c_float_complex) :: z
    complex(c_double_complex) :: zz(2)
    grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    call pnt_buffer_create(device, PNT_I32, 4, buffer)
    call pnt_buffer_write(buffer, grid(:, 1:3:2))
    call pnt_buffer_read(buffer, grid(2, :))
    call expect(all(grid == reshape([1, 1, 3, 2, 5, 5], [2, 3])), 'sections')
    call pnt_buffer_slice(buffer, 3, 2, slice)
    call pnt_stream_create(device, stream)
    call pnt_buffer_read(slice, c_loc(part), stream)
    call pnt_stream_wait(stream)
    call expect(all(part == [5, 6]), 'a slice')
    call expect(pnt_buffer_count(slice) == 2, 'its count')
    call pnt_buffer_write(slice, c_loc(grid))
    call pnt_buffer_read(slice, part)
    call expect(all(part == [1, 1]), 'plain memory')
    call pnt_buffer_write(buffer, grid(:, 3:2))
    call pnt_buffer_write(buffer, grid, stat)
    call expect_failure(PNT_ERROR_ARGUMENT, 'cannot write 6 elements')
    call pnt_buffer_read(buffer, narrow, stat)
    call expect_failure(PNT_ERROR_ARGUMENT, 'the array has float32 elements, but the buffer has int32')
    call pnt_stream_free(stream)
    call pnt_stream_wrap(device, c_loc(part), stream, stat)
    call expect_failure(PNT_ERROR_ARGUMENT, 'no native streams')
    call pnt_buffer_free(slice)
    call pnt_buffer_free(buffer)

    call pnt_buffer_create(device, PNT_U64, 1, buffer)
    call pnt_buffer_write(buffer, -2_c_int64_t**40)
    call pnt_buffer_read(buffer, wide)
    call expect(wide == -2_c_int64_t**40, 'a scalar')
    call pnt_buffer_free(buffer)

    call pnt_buffer_create(device, PNT_F32, 2, buffer)
    call pnt_buffer_write(buffer, (1.0, 2.0))
    call pnt_buffer_read(buffer, narrow)
    call pnt_buffer_write(buffer, narrow(2:1:-1))
    call pnt_buffer_read(buffer, z)
    call expect(abs(z - (2, 1)) <= 0, 'single complex numbers')
    call pnt_buffer_free(buffer)

    call pnt_buffer_create(device, PNT_F64, 4, buffer)
    call pnt_buffer_write(buffer, [(1d0, 2d0), (3d0, 4d0)])
    call pnt_buffer_read(buffer, reals)
    call pnt_buffer_write(buffer, reals(4:1:-1))
    call pnt_buffer_read(buffer, zz)
    call expect(all(abs(zz - [(4, 3), (2, 1)]) <= 0), 'double complex numbers')
    call pnt_buffer_free(buffer)
  end subroutine

  subroutine test_scratch
    type(pnt_kernel) :: kernel
    type(pnt_buffer) :: buffer
    type(pnt_launch_options) :: options
    integer :: fits
    call pnt_program_kernel(program, 'allocate', kernel)
    call pnt_buffer_create(device, PNT_I32, 1, buffer)
    options%scratch(1)%per_team = 8
    call pnt_launch(kernel, [pnt_arg(100), pnt_arg(buffer)], options)
    call pnt_stream_wait(pnt_device_stream(device), stat)
    call expect_failure(PNT_ERROR_SCRATCH, 'allocate')
    call pnt_last_scratch_needed(options%scratch)
    call pnt_launch(kernel, [pnt_arg(100), pnt_arg(buffer)], options)
    call pnt_buffer_read(buffer, fits)
    call expect(fits == 1 .and. options%scratch(1)%per_team == 400, 'the arena')
    call pnt_buffer_free(buffer)
  end subroutine

  subroutine test_never_compile
    type(pnt_program) :: frozen
    type(pnt_kernel) :: kernel
    call pnt_program_from_string(device, '@kernel void idle(int n) { for (int i = 0; i < n; ++i; @outer) {} }', &
                                 frozen, never_compile=.true.)
    call pnt_program_kernel(frozen, 'idle', kernel)
    call pnt_launch(kernel, [pnt_arg(1)], stat=stat)
    call expect_failure(PNT_ERROR_UNAVAILABLE, 'compile')
    call pnt_program_free(frozen)
  end subroutine
end program
