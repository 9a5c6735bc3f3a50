#define AT(array, index) array[index]
