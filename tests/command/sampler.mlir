// A little of everything that a back end does differently by processor. Sizes leave remainders at any vector width.
func.func @main(%x: tensor<37x75xf32>, %w: tensor<75x53xf32>, %rows: tensor<11x1xi32>, %long: tensor<?xf32>)
    -> (tensor<37x53xf32>, tensor<37x75xf32>, tensor<37xf64>, tensor<75x37xf16>, tensor<37x75xi8>, tensor<11x75xf32>,
        tensor<37x75xf32>, tensor<37x75xf32>, tensor<37x38xcomplex<f32>>, tensor<?xf32>) {
  %dot = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<37x75xf32>, tensor<75x53xf32>) -> tensor<37x53xf32>

  %sine = stablehlo.sine %x : tensor<37x75xf32>
  %tanh = stablehlo.tanh %x : tensor<37x75xf32>
  %waves = stablehlo.add %sine, %tanh : tensor<37x75xf32>

  %wide = stablehlo.convert %x : (tensor<37x75xf32>) -> tensor<37x75xf64>
  %exp = stablehlo.exponential %wide : tensor<37x75xf64>
  %zero = stablehlo.constant dense<0.0> : tensor<f64>
  %sums = stablehlo.reduce(%exp init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<37x75xf64>, tensor<f64>) -> tensor<37xf64>

  %turned = stablehlo.transpose %x, dims = [1, 0] : (tensor<37x75xf32>) -> tensor<75x37xf32>
  %halves = stablehlo.convert %turned : (tensor<75x37xf32>) -> tensor<75x37xf16>

  %hundred = stablehlo.constant dense<100.0> : tensor<37x75xf32>
  %scaled = stablehlo.multiply %x, %hundred : tensor<37x75xf32>
  %rounded = stablehlo.round_nearest_even %scaled : tensor<37x75xf32>
  %saturated = stablehlo.convert %rounded : (tensor<37x75xf32>) -> tensor<37x75xi8>

  %picked = "stablehlo.gather"(%x, %rows) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0],
                                          index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 75>}> : (tensor<37x75xf32>, tensor<11x1xi32>) -> tensor<11x75xf32>
  %added = "stablehlo.scatter"(%x, %rows, %picked) <{
    scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
                                                   scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<37x75xf32>, tensor<11x1xi32>, tensor<11x75xf32>) -> tensor<37x75xf32>

  %sorted = "stablehlo.sort"(%x) <{dimension = 1 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<37x75xf32>) -> tensor<37x75xf32>
  %spectrum = stablehlo.fft %x, type = RFFT, length = [75] : (tensor<37x75xf32>) -> tensor<37x38xcomplex<f32>>

  %threaded = stablehlo.logistic %long : tensor<?xf32>

  return %dot, %waves, %sums, %halves, %saturated, %picked, %added, %sorted, %spectrum, %threaded
      : tensor<37x53xf32>, tensor<37x75xf32>, tensor<37xf64>, tensor<75x37xf16>, tensor<37x75xi8>, tensor<11x75xf32>,
        tensor<37x75xf32>, tensor<37x75xf32>, tensor<37x38xcomplex<f32>>, tensor<?xf32>
}
