// given: x = i32([2, -2, 1, -1, -1, 0, 3, 5]); y = i32([10, 3, -4, -3, -2, 0, 21, -1])
// want: i32([1024, -8, 1, -1, 1, 1, 3**21 % 2**32, 0]), np.sign(x), np.clip(x, -1, y)
func.func @main(%x: tensor<8xi32>, %y: tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>, tensor<8xi32>) {
  %0 = stablehlo.power %x, %y : tensor<8xi32>
  %1 = stablehlo.sign %x : tensor<8xi32>
  %low = stablehlo.constant dense<-1> : tensor<i32>
  %2 = stablehlo.clamp %low, %x, %y : (tensor<i32>, tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
  return %0, %1, %2 : tensor<8xi32>, tensor<8xi32>, tensor<8xi32>
}
// -----
// Which NaN comes out depends on the device, so its bits are left out.
// given: x = f32([0.5, -2.5, 0.49999997, 8388609, -0.25, inf, nan])
// want: (r := f32([1, -3, 0, 8388609, -0.0, inf, nan])), r[:6].view("u4"), np.isfinite(x), np.sign(x)
func.func @main(%x: tensor<7xf32>) -> (tensor<7xf32>, tensor<6xui32>, tensor<7xi1>, tensor<7xf32>) {
  %0 = stablehlo.round_nearest_afz %x : tensor<7xf32>
  %numbers = stablehlo.slice %0 [0:6] : (tensor<7xf32>) -> tensor<6xf32>
  %bits = stablehlo.bitcast_convert %numbers : (tensor<6xf32>) -> tensor<6xui32>
  %1 = stablehlo.is_finite %x : (tensor<7xf32>) -> tensor<7xi1>
  %2 = stablehlo.sign %x : tensor<7xf32>
  return %0, %bits, %1, %2 : tensor<7xf32>, tensor<6xui32>, tensor<7xi1>, tensor<7xf32>
}
// -----
// Powers of two are exact in both directions.
// given: x = f64([-1000, -3, 0, 29, 47, 1000]); y = f64([0, 3, 1e-310, inf, -1, 0.99])
// want: np.ones(6, bool), np.log2(y)
func.func @main(%x: tensor<6xf64>, %y: tensor<6xf64>) -> (tensor<6xi1>, tensor<6xf64>) {
  %0 = stablehlo.exp2 %x : tensor<6xf64>
  %1 = stablehlo.log2 %0 : tensor<6xf64>
  %2 = stablehlo.compare EQ, %1, %x : (tensor<6xf64>, tensor<6xf64>) -> tensor<6xi1>
  %3 = stablehlo.log2 %y : tensor<6xf64>
  return %2, %3 : tensor<6xi1>, tensor<6xf64>
}
// -----
// given: x = f32([1.00048828125, 1.00146484375, 65520, -1e-6, nan])
// want: f32([1, 1.001953125, inf, 0, nan])
func.func @main(%x: tensor<5xf32>) -> tensor<5xf32> {
  %0 = stablehlo.reduce_precision %x, format = e5m10 : tensor<5xf32>
  return %0 : tensor<5xf32>
}
// -----
// given: x = f32([-0.0, inf, -1, -nan]); y = f32([0.0, nan, -2, -inf])
// want: [True, True, False, True], [False, False, False, False]
func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>) -> (tensor<4xi1>, tensor<4xi1>) {
  %0 = stablehlo.compare LT, %x, %y, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = stablehlo.compare EQ, %x, %y, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %0, %1 : tensor<4xi1>, tensor<4xi1>
}
// -----
// given: x = u16([[1, 0x3F80], [0xBEEF, 0x4049]])
// want: x.view("f4")[:, 0], x.view("i1").reshape(2, 2, 2), x.ravel().view("c8")[0]
func.func @main(%x: tensor<2x2xui16>) -> (tensor<2xf32>, tensor<2x2x2xi8>, tensor<complex<f32>>) {
  %0 = stablehlo.bitcast_convert %x : (tensor<2x2xui16>) -> tensor<2xf32>
  %1 = stablehlo.bitcast_convert %x : (tensor<2x2xui16>) -> tensor<2x2x2xi8>
  %2 = stablehlo.bitcast_convert %0 : (tensor<2xf32>) -> tensor<complex<f32>>
  return %0, %1, %2 : tensor<2xf32>, tensor<2x2x2xi8>, tensor<complex<f32>>
}
// -----
// given: x = c64([1 + 2j, 3 - 4j, 0]); y = c64([1 + 3j, 2 + 9j, -1j])
// want: np.maximum(x, y), c64([(1 + 2j) / 5**0.5, 0.6 - 0.8j, 0]), x.real.astype("i4")
func.func @main(%x: tensor<3xcomplex<f32>>, %y: tensor<3xcomplex<f32>>)
    -> (tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<3xi32>) {
  %0 = stablehlo.maximum %x, %y : tensor<3xcomplex<f32>>
  %1 = stablehlo.sign %x : tensor<3xcomplex<f32>>
  %2 = stablehlo.convert %x : (tensor<3xcomplex<f32>>) -> tensor<3xi32>
  return %0, %1, %2 : tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>, tensor<3xi32>
}
// -----
// given: x = ramp(2, 3); y = ramp(2, 3).astype("i4")[::-1]
// want: x < y
func.func @main(%x: tensor<2x3xf32>, %y: tensor<2x3xi32>) -> tensor<2x3xi1> {
  %0 = "stablehlo.map"(%x, %y) ({
  ^bb0(%p: tensor<f32>, %q: tensor<i32>):
    %f = stablehlo.convert %q : (tensor<i32>) -> tensor<f32>
    %r = stablehlo.compare LT, %p, %f : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1>
  }) {dimensions = array<i64: 0, 1>} : (tensor<2x3xf32>, tensor<2x3xi32>) -> tensor<2x3xi1>
  return %0 : tensor<2x3xi1>
}
// -----
// given: x = ramp(2, 1); y = ramp(3)
// want: x - y, x - y > x, np.full(3, -inf, "f4")
func.func @main(%x: tensor<2x1xf32>, %y: tensor<3xf32>) -> (tensor<2x3xf32>, tensor<2x3xi1>, tensor<3xf32>) {
  %0 = chlo.broadcast_subtract %x, %y : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %1 = chlo.broadcast_compare %0, %x {comparison_direction = #chlo<comparison_direction GT>}
      : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xi1>
  %2 = "chlo.constant_like"(%y) <{value = 0xFF800000 : f32}> : (tensor<3xf32>) -> tensor<3xf32>
  return %0, %1, %2 : tensor<2x3xf32>, tensor<2x3xi1>, tensor<3xf32>
}
// -----
// A CHLO composite is kiln's own function, whatever its decomposition holds.
// given: x = f32([0.5])
// want: np.sinh(x), -x
func.func @main(%x: tensor<1xf32>) -> (tensor<1xf32>, tensor<1xf32>) {
  %0 = stablehlo.composite "chlo.sinh" %x {decomposition = @negate} : (tensor<1xf32>) -> tensor<1xf32>
  %1 = stablehlo.composite "my.sinh" %x {decomposition = @negate} : (tensor<1xf32>) -> tensor<1xf32>
  return %0, %1 : tensor<1xf32>, tensor<1xf32>
}
func.func private @negate(%x: tensor<1xf32>) -> tensor<1xf32> {
  %0 = stablehlo.negate %x : tensor<1xf32>
  return %0 : tensor<1xf32>
}
