! Pantile for Fortran 2018. Compile this file with your program, and link the C library.
!
! Names are those of pantile.h. What returns a status there is a subroutine here, whose last argument is an optional
! `stat`: without it, a failure prints its message and stops the program, as a failed `allocate` does. Trailing blanks
! of strings are dropped, and elements are counted from 1.
module pantile
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  public :: pnt_last_error, pnt_last_scratch_needed
  public :: pnt_device_open, pnt_device_name, pnt_device_stream, pnt_device_free
  public :: pnt_stream_create, pnt_stream_wrap, pnt_stream_wait, pnt_stream_free
  public :: pnt_buffer_create, pnt_buffer_wrap, pnt_buffer_slice, pnt_buffer_count, pnt_buffer_native, pnt_buffer_free
  public :: pnt_buffer_write, pnt_buffer_read
  public :: pnt_program_from_file, pnt_program_from_string, pnt_program_kernel, pnt_program_free
  public :: pnt_arg, pnt_launch

  integer(c_int), parameter, public :: PNT_OK = 0, PNT_ERROR_ARGUMENT = 1, PNT_ERROR_SOURCE = 2, PNT_ERROR_SIZE = 3, &
    PNT_ERROR_LIMIT = 4, PNT_ERROR_MEMORY = 5, PNT_ERROR_FILE = 6, PNT_ERROR_UNAVAILABLE = 7, PNT_ERROR_DEVICE = 8, &
    PNT_ERROR_SCRATCH = 9, PNT_ERROR_INTERNAL = 10, PNT_ERROR_FINDINGS = 11
  integer(c_int), parameter, public :: PNT_UNTYPED = 0, PNT_BOOL = 1, PNT_I8 = 2, PNT_U8 = 3, PNT_I16 = 4, &
    PNT_U16 = 5, PNT_I32 = 6, PNT_U32 = 7, PNT_I64 = 8, PNT_U64 = 9, PNT_F32 = 10, PNT_F64 = 11
  integer(c_int), parameter, public :: PNT_SPECIALIZE_AUTO = 0, PNT_SPECIALIZE_ALWAYS = 1, PNT_SPECIALIZE_NEVER = 2
  integer(c_int), parameter :: ARG_INT = 1, ARG_FLOAT = 3, ARG_BUFFER = 4, ARG_BYTES = 5

  ! ---- Handles. Each holds the C pointer, for calls that this module lacks. ----

  type, bind(c), public :: pnt_device
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c), public :: pnt_stream
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c), public :: pnt_buffer
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c), public :: pnt_program
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c), public :: pnt_kernel
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! ---- Structs of pantile.h ----

  type, bind(c), public :: pnt_scratch
    integer(c_int64_t) :: per_team = 0, per_thread = 0
  end type

  type, bind(c), public :: pnt_launch_options
    type(pnt_stream) :: stream = pnt_stream()
    type(c_ptr) :: event = c_null_ptr
    type(pnt_scratch) :: scratch(0:1) = pnt_scratch()
    logical(c_bool) :: no_spill = .false.
    integer(c_int32_t) :: grid(3) = 0, block(3) = 0
    integer(c_int64_t) :: reserved(12) = 0
  end type

  type, bind(c) :: pnt_arg
    private
    integer(c_int) :: kind = 0
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: bits = 0
  end type

  type, bind(c) :: build_options
    type(c_ptr) :: defines = c_null_ptr, include_dirs = c_null_ptr, includes = c_null_ptr
    type(c_ptr) :: name = c_null_ptr, dump_after = c_null_ptr, disable_passes = c_null_ptr
    integer(c_int) :: specialize = 0
    logical(c_bool) :: fast_math = .false., no_fma = .false., never_compile = .false., native = .false.
    integer(c_int) :: language = 0
    integer(c_int32_t) :: warp = 0
    type(c_ptr) :: files = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  ! The start of pnt_device_info.
  type, bind(c) :: device_info
    type(c_ptr) :: name
  end type

  ! Strings as C wants a list of them.
  type :: string_list
    character(kind=c_char), allocatable :: letters(:, :)
    type(c_ptr), allocatable :: starts(:)
  end type

  ! ---- Generic names ----

  interface pnt_arg
    module procedure arg_i32, arg_i64, arg_f32, arg_f64, arg_logical, arg_of_buffer, arg_struct
  end interface

  interface pnt_buffer_create
    module procedure create_32, create_64
  end interface

  interface pnt_buffer_wrap
    module procedure wrap_32, wrap_64
  end interface

  interface pnt_buffer_slice
    module procedure slice_32, slice_64
  end interface

  interface pnt_buffer_write
    module procedure write_i32, write_i64, write_f32, write_f64, write_c32, write_c64, write_memory
  end interface

  interface pnt_buffer_read
    module procedure read_i32, read_i64, read_f32, read_f64, read_c32, read_c64, read_memory
  end interface

  ! ---- The C functions ----

  abstract interface
    integer(c_int) function c_copy(buffer, first, count, host, stream) bind(c)
      import
      type(c_ptr), value :: buffer, host, stream
      integer(c_size_t), value :: first, count
    end function

    integer(c_int) function c_build(device, text, options, program) bind(c)
      import
      type(c_ptr), value :: device
      character(kind=c_char), intent(in) :: text(*)
      type(build_options), intent(in) :: options
      type(c_ptr), intent(out) :: program
    end function

    subroutine c_free(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine

    type(c_ptr) function c_get(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
  end interface

  procedure(c_copy), bind(c, name='pnt_buffer_write') :: c_buffer_write
  procedure(c_copy), bind(c, name='pnt_buffer_read') :: c_buffer_read
  procedure(c_build), bind(c, name='pnt_program_from_file') :: c_program_from_file
  procedure(c_build), bind(c, name='pnt_program_from_string') :: c_program_from_string
  procedure(c_free), bind(c, name='pnt_device_free') :: c_device_free
  procedure(c_free), bind(c, name='pnt_stream_free') :: c_stream_free
  procedure(c_free), bind(c, name='pnt_buffer_free') :: c_buffer_free
  procedure(c_free), bind(c, name='pnt_program_free') :: c_program_free
  procedure(c_get), bind(c, name='pnt_device_get_info') :: c_device_get_info
  procedure(c_get), bind(c, name='pnt_device_stream') :: c_device_stream

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function

    type(c_ptr) function c_last_error() bind(c, name='pnt_last_error')
      import
    end function

    subroutine c_last_error_set(message) bind(c, name='pnt_last_error_set')
      import
      character(kind=c_char), intent(in) :: message(*)
    end subroutine

    subroutine pnt_last_scratch_needed(needed) bind(c)
      import
      type(pnt_scratch), intent(out) :: needed(0:1)
    end subroutine

    type(c_ptr) function c_type_name(element) bind(c, name='pnt_type_name')
      import
      integer(c_int), value :: element
    end function

    integer(c_int) function c_device_open(name, device) bind(c, name='pnt_device_open')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: device
    end function

    integer(c_int) function c_stream_create(device, stream) bind(c, name='pnt_stream_create')
      import
      type(c_ptr), value :: device
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int) function c_stream_wrap(device, native, stream) bind(c, name='pnt_stream_wrap')
      import
      type(c_ptr), value :: device, native
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int) function c_stream_wait(stream) bind(c, name='pnt_stream_wait')
      import
      type(c_ptr), value :: stream
    end function

    integer(c_int) function c_buffer_create(device, element, count, buffer) bind(c, name='pnt_buffer_create')
      import
      type(c_ptr), value :: device
      integer(c_int), value :: element
      integer(c_size_t), value :: count
      type(c_ptr), intent(out) :: buffer
    end function

    integer(c_int) function c_buffer_wrap(device, element, count, native, release, user, buffer) &
        bind(c, name='pnt_buffer_wrap')
      import
      type(c_ptr), value :: device, native, user
      integer(c_int), value :: element
      integer(c_size_t), value :: count
      type(c_funptr), value :: release
      type(c_ptr), intent(out) :: buffer
    end function

    integer(c_int) function c_buffer_slice(buffer, first, count, slice) bind(c, name='pnt_buffer_slice')
      import
      type(c_ptr), value :: buffer
      integer(c_size_t), value :: first, count
      type(c_ptr), intent(out) :: slice
    end function

    integer(c_size_t) function c_buffer_count(buffer) bind(c, name='pnt_buffer_count')
      import
      type(c_ptr), value :: buffer
    end function

    integer(c_int) function c_buffer_type(buffer) bind(c, name='pnt_buffer_type')
      import
      type(c_ptr), value :: buffer
    end function

    type(c_ptr) function c_buffer_native(buffer, byte_offset) bind(c, name='pnt_buffer_native')
      import
      type(c_ptr), value :: buffer, byte_offset
    end function

    integer(c_int) function c_program_kernel(program, name, kernel) bind(c, name='pnt_program_kernel')
      import
      type(c_ptr), value :: program
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: kernel
    end function

    integer(c_int) function c_kernel_launch(kernel, options, args, count) bind(c, name='pnt_kernel_launch')
      import
      type(c_ptr), value :: kernel
      type(pnt_launch_options), intent(in), optional :: options
      type(pnt_arg), intent(in) :: args(*)
      integer(c_size_t), value :: count
    end function
  end interface

contains

  ! ---- Strings and failures ----

  function from_c(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(pointer, letters, [c_strlen(pointer)])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end function

  ! Gives the address of the list, which lasts as long as `list`.
  type(c_ptr) function list_for_c(strings, list)
    character(*), intent(in) :: strings(:)
    type(string_list), intent(out), target :: list
    integer :: i, length
    allocate (list%letters(len(strings) + 1, size(strings)), source=c_null_char)
    allocate (list%starts(size(strings) + 1))
    list%starts(size(strings) + 1) = c_null_ptr
    do i = 1, size(strings)
      length = len_trim(strings(i))
      list%letters(:length, i) = transfer(strings(i), c_null_char, length)
      list%starts(i) = c_loc(list%letters(1, i))
    end do
    list_for_c = c_loc(list%starts)
  end function

  ! The message of the calling thread's last failure.
  function pnt_last_error() result(message)
    character(:), allocatable :: message
    message = from_c(c_last_error())
  end function

  subroutine finish(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= PNT_OK) then
      write (error_unit, '(a)') pnt_last_error()
      flush (error_unit)
      error stop 1
    end if
  end subroutine

  ! ---- Devices and streams ----

  subroutine pnt_device_open(name, device, stat)
    character(*), intent(in) :: name
    type(pnt_device), intent(out) :: device
    integer, intent(out), optional :: stat
    call finish(c_device_open(trim(name)//c_null_char, device%handle), stat)
  end subroutine

  function pnt_device_name(device) result(name)
    type(pnt_device), intent(in) :: device
    character(:), allocatable :: name
    type(device_info), pointer :: info
    name = ''
    if (.not. c_associated(device%handle)) return
    call c_f_pointer(c_device_get_info(device%handle), info)
    name = from_c(info%name)
  end function

  type(pnt_stream) function pnt_device_stream(device)
    type(pnt_device), intent(in) :: device
    pnt_device_stream%handle = c_device_stream(device%handle)
  end function

  subroutine pnt_stream_create(device, stream, stat)
    type(pnt_device), intent(in) :: device
    type(pnt_stream), intent(out) :: stream
    integer, intent(out), optional :: stat
    call finish(c_stream_create(device%handle, stream%handle), stat)
  end subroutine

  subroutine pnt_stream_wrap(device, native, stream, stat)
    type(pnt_device), intent(in) :: device
    type(c_ptr), intent(in) :: native
    type(pnt_stream), intent(out) :: stream
    integer, intent(out), optional :: stat
    call finish(c_stream_wrap(device%handle, native, stream%handle), stat)
  end subroutine

  subroutine pnt_stream_wait(stream, stat)
    type(pnt_stream), intent(in) :: stream
    integer, intent(out), optional :: stat
    call finish(c_stream_wait(stream%handle), stat)
  end subroutine

  ! ---- Freeing, which may be done twice ----

  subroutine pnt_device_free(device)
    type(pnt_device), intent(inout) :: device
    call c_device_free(device%handle)
    device%handle = c_null_ptr
  end subroutine

  subroutine pnt_stream_free(stream)
    type(pnt_stream), intent(inout) :: stream
    call c_stream_free(stream%handle)
    stream%handle = c_null_ptr
  end subroutine

  subroutine pnt_buffer_free(buffer)
    type(pnt_buffer), intent(inout) :: buffer
    call c_buffer_free(buffer%handle)
    buffer%handle = c_null_ptr
  end subroutine

  subroutine pnt_program_free(program)
    type(pnt_program), intent(inout) :: program
    call c_program_free(program%handle)
    program%handle = c_null_ptr
  end subroutine

  ! ---- Buffers ----

  subroutine create_64(device, element, count, buffer, stat)
    type(pnt_device), intent(in) :: device
    integer(c_int), intent(in) :: element
    integer(c_int64_t), intent(in) :: count
    type(pnt_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    call finish(c_buffer_create(device%handle, element, int(count, c_size_t), buffer%handle), stat)
  end subroutine

  subroutine create_32(device, element, count, buffer, stat)
    type(pnt_device), intent(in) :: device
    integer(c_int), intent(in) :: element
    integer(c_int32_t), intent(in) :: count
    type(pnt_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    call create_64(device, element, int(count, c_int64_t), buffer, stat)
  end subroutine

  ! `native` is c_loc of a contiguous array on `cpu`, and a device pointer on a GPU.
  subroutine wrap_64(device, element, count, native, buffer, stat)
    type(pnt_device), intent(in) :: device
    integer(c_int), intent(in) :: element
    integer(c_int64_t), intent(in) :: count
    type(c_ptr), intent(in) :: native
    type(pnt_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    call finish(c_buffer_wrap(device%handle, element, int(count, c_size_t), native, c_null_funptr, c_null_ptr, &
                              buffer%handle), stat)
  end subroutine

  subroutine wrap_32(device, element, count, native, buffer, stat)
    type(pnt_device), intent(in) :: device
    integer(c_int), intent(in) :: element
    integer(c_int32_t), intent(in) :: count
    type(c_ptr), intent(in) :: native
    type(pnt_buffer), intent(out) :: buffer
    integer, intent(out), optional :: stat
    call wrap_64(device, element, int(count, c_int64_t), native, buffer, stat)
  end subroutine

  subroutine slice_64(buffer, first, count, slice, stat)
    type(pnt_buffer), intent(in) :: buffer
    integer(c_int64_t), intent(in) :: first, count
    type(pnt_buffer), intent(out) :: slice
    integer, intent(out), optional :: stat
    call finish(c_buffer_slice(buffer%handle, int(first - 1, c_size_t), int(count, c_size_t), slice%handle), stat)
  end subroutine

  subroutine slice_32(buffer, first, count, slice, stat)
    type(pnt_buffer), intent(in) :: buffer
    integer(c_int32_t), intent(in) :: first, count
    type(pnt_buffer), intent(out) :: slice
    integer, intent(out), optional :: stat
    call slice_64(buffer, int(first, c_int64_t), int(count, c_int64_t), slice, stat)
  end subroutine

  integer(c_int64_t) function pnt_buffer_count(buffer)
    type(pnt_buffer), intent(in) :: buffer
    pnt_buffer_count = c_buffer_count(buffer%handle)
  end function

  type(c_ptr) function pnt_buffer_native(buffer)
    type(pnt_buffer), intent(in) :: buffer
    pnt_buffer_native = c_buffer_native(buffer%handle, c_null_ptr)
  end function

  ! ---- Copies of whole arrays, to and from the start of a buffer. They block. ----

  subroutine copy_array(copy, buffer, array, element, count, stat)
    procedure(c_copy) :: copy
    type(pnt_buffer), intent(in) :: buffer
    type(*), contiguous, target :: array(..)
    integer(c_int), intent(in) :: element
    integer(c_size_t), intent(in) :: count
    integer, intent(out), optional :: stat
    type(c_ptr) :: host
    integer(c_int) :: held
    held = c_buffer_type(buffer%handle)
    ! Fortran has no unsigned integers, so its own stand for them.
    if (held == PNT_U32) held = PNT_I32
    if (held == PNT_U64) held = PNT_I64
    if (held /= element .and. c_associated(buffer%handle)) then
      call c_last_error_set('the array has '//from_c(c_type_name(element))//' elements, but the buffer has ' &
                            //from_c(c_type_name(c_buffer_type(buffer%handle)))//c_null_char)
      call finish(PNT_ERROR_ARGUMENT, stat)
      return
    end if
    host = c_null_ptr
    if (count > 0) host = c_loc(array)
    call finish(copy(buffer%handle, 0_c_size_t, count, host, c_null_ptr), stat)
  end subroutine

  subroutine write_i32(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    integer(c_int32_t), intent(in), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_write, buffer, array, PNT_I32, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine write_i64(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    integer(c_int64_t), intent(in), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_write, buffer, array, PNT_I64, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine write_f32(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    real(c_float), intent(in), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_write, buffer, array, PNT_F32, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine write_f64(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    real(c_double), intent(in), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_write, buffer, array, PNT_F64, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine write_c32(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    complex(c_float_complex), intent(in), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_write, buffer, array, PNT_F32, 2 * size(array, kind=c_size_t), stat)
  end subroutine

  subroutine write_c64(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    complex(c_double_complex), intent(in), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_write, buffer, array, PNT_F64, 2 * size(array, kind=c_size_t), stat)
  end subroutine

  subroutine read_i32(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    integer(c_int32_t), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_read, buffer, array, PNT_I32, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine read_i64(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    integer(c_int64_t), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_read, buffer, array, PNT_I64, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine read_f32(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    real(c_float), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_read, buffer, array, PNT_F32, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine read_f64(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    real(c_double), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_read, buffer, array, PNT_F64, size(array, kind=c_size_t), stat)
  end subroutine

  subroutine read_c32(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    complex(c_float_complex), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_read, buffer, array, PNT_F32, 2 * size(array, kind=c_size_t), stat)
  end subroutine

  subroutine read_c64(buffer, array, stat)
    type(pnt_buffer), intent(in) :: buffer
    complex(c_double_complex), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call copy_array(c_buffer_read, buffer, array, PNT_F64, 2 * size(array, kind=c_size_t), stat)
  end subroutine

  ! ---- Copies of a whole buffer of any type. With a stream they are queued, and the memory must stay until then. ----

  subroutine copy_memory(copy, buffer, memory, stream, stat)
    procedure(c_copy) :: copy
    type(pnt_buffer), intent(in) :: buffer
    type(c_ptr), intent(in) :: memory
    type(pnt_stream), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    type(pnt_stream) :: queue
    if (present(stream)) queue = stream
    call finish(copy(buffer%handle, 0_c_size_t, c_buffer_count(buffer%handle), memory, queue%handle), stat)
  end subroutine

  subroutine write_memory(buffer, memory, stream, stat)
    type(pnt_buffer), intent(in) :: buffer
    type(c_ptr), intent(in) :: memory
    type(pnt_stream), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call copy_memory(c_buffer_write, buffer, memory, stream, stat)
  end subroutine

  subroutine read_memory(buffer, memory, stream, stat)
    type(pnt_buffer), intent(in) :: buffer
    type(c_ptr), intent(in) :: memory
    type(pnt_stream), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    call copy_memory(c_buffer_read, buffer, memory, stream, stat)
  end subroutine

  ! ---- Programs ----

  subroutine build(from, device, text, program, defines, include_dirs, specialize, fast_math, no_fma, never_compile, &
                   stat)
    procedure(c_build) :: from
    type(pnt_device), intent(in) :: device
    character(*), intent(in) :: text
    type(pnt_program), intent(out) :: program
    character(*), intent(in), optional :: defines(:), include_dirs(:)
    integer, intent(in), optional :: specialize
    logical, intent(in), optional :: fast_math, no_fma, never_compile
    integer, intent(out), optional :: stat
    type(string_list), target :: define_list, folder_list
    type(build_options) :: options
    if (present(defines)) options%defines = list_for_c(defines, define_list)
    if (present(include_dirs)) options%include_dirs = list_for_c(include_dirs, folder_list)
    if (present(specialize)) options%specialize = specialize
    if (present(fast_math)) options%fast_math = fast_math
    if (present(no_fma)) options%no_fma = no_fma
    if (present(never_compile)) options%never_compile = never_compile
    call finish(from(device%handle, trim(text)//c_null_char, options, program%handle), stat)
  end subroutine

  ! The file is source or a bundle.
  subroutine pnt_program_from_file(device, path, program, defines, include_dirs, specialize, fast_math, no_fma, &
                                   never_compile, stat)
    type(pnt_device), intent(in) :: device
    character(*), intent(in) :: path
    type(pnt_program), intent(out) :: program
    character(*), intent(in), optional :: defines(:), include_dirs(:)
    integer, intent(in), optional :: specialize
    logical, intent(in), optional :: fast_math, no_fma, never_compile
    integer, intent(out), optional :: stat
    call build(c_program_from_file, device, path, program, defines, include_dirs, specialize, fast_math, no_fma, &
               never_compile, stat)
  end subroutine

  subroutine pnt_program_from_string(device, source, program, defines, include_dirs, specialize, fast_math, no_fma, &
                                     never_compile, stat)
    type(pnt_device), intent(in) :: device
    character(*), intent(in) :: source
    type(pnt_program), intent(out) :: program
    character(*), intent(in), optional :: defines(:), include_dirs(:)
    integer, intent(in), optional :: specialize
    logical, intent(in), optional :: fast_math, no_fma, never_compile
    integer, intent(out), optional :: stat
    call build(c_program_from_string, device, source, program, defines, include_dirs, specialize, fast_math, no_fma, &
               never_compile, stat)
  end subroutine

  subroutine pnt_program_kernel(program, name, kernel, stat)
    type(pnt_program), intent(in) :: program
    character(*), intent(in) :: name
    type(pnt_kernel), intent(out) :: kernel
    integer, intent(out), optional :: stat
    call finish(c_program_kernel(program%handle, trim(name)//c_null_char, kernel%handle), stat)
  end subroutine

  ! ---- Launches ----

  type(pnt_arg) function arg_i64(number) result(arg)
    integer(c_int64_t), intent(in) :: number
    arg%kind = ARG_INT
    arg%bits = number
  end function

  type(pnt_arg) function arg_i32(number) result(arg)
    integer(c_int32_t), intent(in) :: number
    arg = arg_i64(int(number, c_int64_t))
  end function

  type(pnt_arg) function arg_logical(flag) result(arg)
    logical, intent(in) :: flag
    arg = arg_i64(merge(1_c_int64_t, 0_c_int64_t, flag))
  end function

  type(pnt_arg) function arg_f64(number) result(arg)
    real(c_double), intent(in) :: number
    arg%kind = ARG_FLOAT
    arg%bits = transfer(number, arg%bits)
  end function

  type(pnt_arg) function arg_f32(number) result(arg)
    real(c_float), intent(in) :: number
    arg = arg_f64(real(number, c_double))
  end function

  ! A buffer that was never created is NULL to the kernel.
  type(pnt_arg) function arg_of_buffer(buffer) result(arg)
    type(pnt_buffer), intent(in) :: buffer
    arg%kind = ARG_BUFFER
    arg%bits = transfer(buffer%handle, arg%bits)
  end function

  ! A struct by value: pnt_arg(c_loc(settings), c_sizeof(settings)).
  type(pnt_arg) function arg_struct(address, bytes) result(arg)
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: bytes
    arg%kind = ARG_BYTES
    arg%size = bytes
    arg%bits = transfer(address, arg%bits)
  end function

  ! The count, kinds, ranges and element types of the arguments are checked against the kernel's parameters.
  subroutine pnt_launch(kernel, args, options, stat)
    type(pnt_kernel), intent(in) :: kernel
    type(pnt_arg), intent(in) :: args(:)
    type(pnt_launch_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    call finish(c_kernel_launch(kernel%handle, options, args, size(args, kind=c_size_t)), stat)
  end subroutine
end module
