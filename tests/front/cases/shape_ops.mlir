// Shapes that are broadcast together have one size between them.
// ir: f32[n0,1]
// given: x = ramp(4, 3); y = ramp(4, 1)
// want: x - y + f32([1, 2, 3])
// given: x = ramp(1, 3); y = ramp(1, 1)
// want: x - y + f32([1, 2, 3])
// given: x = ramp(4, 3); y = ramp(2, 1)
// fails: arg1
func.func @main(%x: tensor<?x3xf32>, %y: tensor<?x1xf32>) -> tensor<?x3xf32> {
  %bias = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %row = shape.const_shape [3] : tensor<1xindex>
  %none = shape.const_shape [] : tensor<0xindex>
  %a = shape.shape_of %x : tensor<?x3xf32> -> tensor<2xindex>
  %b = shape.shape_of %y : tensor<?x1xf32> -> tensor<2xindex>
  %fits = shape.cstr_broadcastable %a, %b : tensor<2xindex>, tensor<2xindex>
  %r = shape.assuming %fits -> (tensor<?x3xf32>) {
    %all = shape.broadcast %none, %row, %b, %a : tensor<0xindex>, tensor<1xindex>, tensor<2xindex>, tensor<2xindex> -> tensor<?xindex>
    %s = tensor.cast %all : tensor<?xindex> to tensor<2xindex>
    %0 = stablehlo.dynamic_broadcast_in_dim %y, %s, dims = [0, 1] : (tensor<?x1xf32>, tensor<2xindex>) -> tensor<?x3xf32>
    %1 = stablehlo.dynamic_broadcast_in_dim %bias, %s, dims = [1] : (tensor<3xf32>, tensor<2xindex>) -> tensor<?x3xf32>
    %2 = stablehlo.subtract %x, %0 : tensor<?x3xf32>
    %3 = stablehlo.add %2, %1 : tensor<?x3xf32>
    shape.assuming_yield %3 : tensor<?x3xf32>
  }
  return %r : tensor<?x3xf32>
}
// -----
// Scalars compute sizes, and may become data.
// given: x = ramp(5, 6)
// want: x.reshape(-1, 2), i64([7, 3, 1, 2, 5, 2, 2, 6])
// given: x = ramp(1, 6)
// want: x.reshape(-1, 2), i64([3, -1, 1, 0, 2, 1, 1, 6])
func.func @main(%x: tensor<?x6xf32>) -> (tensor<?x2xf32>, tensor<8xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i64
  %yes = arith.constant true
  %shape = shape.shape_of %x : tensor<?x6xf32> -> tensor<2xindex>
  %count = shape.num_elements %shape : tensor<2xindex> -> index
  %count64 = arith.index_cast %count : index to i64
  %rows = arith.divui %count64, %two : i64
  %pairs = tensor.from_elements %rows, %two : tensor<2xi64>
  %y = stablehlo.dynamic_reshape %x, %pairs : (tensor<?x6xf32>, tensor<2xi64>) -> tensor<?x2xf32>
  %dim = tensor.dim %x, %c0 : tensor<?x6xf32>
  %n = arith.index_cast %dim : index to i64
  %0 = arith.addi %n, %two overflow<nsw> : i64
  %1 = arith.subi %n, %two : i64
  %2 = arith.remsi %n, %two : i64
  %3 = arith.divsi %n, %two : i64
  %4 = arith.maxsi %n, %two : i64
  %5 = arith.minsi %n, %two : i64
  %more = arith.cmpi sgt, %n, %two : i64
  %picked = arith.select %more, %two, %n : i64
  %6 = arith.select %yes, %picked, %0 : i64
  %last = tensor.extract %shape[%c1] : tensor<2xindex>
  %7 = arith.index_cast %last : index to i64
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : tensor<8xi64>
  return %y, %all : tensor<?x2xf32>, tensor<8xi64>
}
// -----
// The length of a range is found in f64.
// given: x = ramp(7)
// want: np.arange(3)
// given: x = ramp(6)
// want: np.arange(2)
func.func @main(%x: tensor<?xf32>) -> tensor<?xi64> {
  %step = arith.constant dense<-3.0> : tensor<f64>
  %shape = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
  %n = stablehlo.reshape %shape : (tensor<1xindex>) -> tensor<i64>
  %down = stablehlo.negate %n : tensor<i64>
  %span = stablehlo.convert %down : (tensor<i64>) -> tensor<f64>
  %steps = stablehlo.divide %span, %step : tensor<f64>
  %whole = stablehlo.ceil %steps : tensor<f64>
  %length = stablehlo.convert %whole : (tensor<f64>) -> tensor<i64>
  %size = stablehlo.reshape %length : (tensor<i64>) -> tensor<1xi64>
  %0 = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi64>) -> tensor<?xi64>
  return %0 : tensor<?xi64>
}
// -----
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?xf32> // error: wants a constant index below 1, found 1
  return %x : tensor<?xf32>
}
// -----
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %a = shape.const_shape [2, 3] : tensor<2xindex>
  %b = shape.const_shape [2] : tensor<1xindex>
  %fits = shape.cstr_broadcastable %a, %b : tensor<2xindex>, tensor<1xindex> // error: agree or are 1, found 3 and 2
  return %x : tensor<?xf32>
}
// -----
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %a = tensor.from_elements %c1 : tensor<2xindex> // error: an operand for each element
  return %x : tensor<?xf32>
}
// -----
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %less = arith.constant -4 : i64
  %half = arith.divui %less, %less : i64 // error: sizes of at least 0
  return %x : tensor<?xf32>
}
// -----
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %below = arith.cmpi ult, %c1, %c1 : index // error: found ult
  return %x : tensor<?xf32>
}
// -----
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %a = shape.const_shape [2, 3] : tensor<?xindex> // error: a scalar or a static tensor
  return %x : tensor<?xf32>
}
