module {
  func.func @main(%arg0: tensor<?x2x6x6xf32>) -> tensor<?x4xf32> {
    %c = stablehlo.constant dense<0> : tensor<4xi64>
    %c_0 = stablehlo.constant dense<1> : tensor<4xi64>
    %c_1 = stablehlo.constant dense<4> : tensor<i64>
    %c_2 = stablehlo.constant dense<1> : tensor<i64>
    %c_3 = stablehlo.constant dense<0> : tensor<i64>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %cst_4 = stablehlo.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_5 = stablehlo.constant dense_resource<torch_tensor_4_12_torch.float32> : tensor<4x12xf32>
    %c12_i64 = arith.constant 12 : i64
    %cst_6 = stablehlo.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_7 = stablehlo.constant dense_resource<torch_tensor_3_2_3_3_torch.float32> : tensor<3x2x3x3xf32>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cst_8 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = shape.const_shape [3, 1, 1] : tensor<3xindex>
    %cst_9 = arith.constant dense<1> : tensor<1xi64>
    %1 = shape.const_shape [4] : tensor<1xindex>
    %2 = shape.const_shape [1, 4] : tensor<2xindex>
    %dim = tensor.dim %arg0, %c0 : tensor<?x2x6x6xf32>
    %3 = arith.index_cast %dim : index to i64
    %4 = stablehlo.convolution(%arg0, %cst_7) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[0, 0], [0, 0]], rhs_dilate = [1, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<?x2x6x6xf32>, tensor<3x2x3x3xf32>) -> tensor<?x3x4x4xf32>
    %5 = stablehlo.reshape %cst_6 : (tensor<3xf32>) -> tensor<3x1x1xf32>
    %6 = shape.shape_of %4 : tensor<?x3x4x4xf32> -> tensor<4xindex>
    %7 = shape.broadcast %6, %0 : tensor<4xindex>, tensor<3xindex> -> tensor<4xindex>
    %8 = stablehlo.dynamic_broadcast_in_dim %4, %7, dims = [0, 1, 2, 3] : (tensor<?x3x4x4xf32>, tensor<4xindex>) -> tensor<?x3x4x4xf32>
    %9 = stablehlo.dynamic_broadcast_in_dim %5, %7, dims = [1, 2, 3] : (tensor<3x1x1xf32>, tensor<4xindex>) -> tensor<?x3x4x4xf32>
    %10 = stablehlo.add %8, %9 : tensor<?x3x4x4xf32>
    %11 = shape.shape_of %10 : tensor<?x3x4x4xf32> -> tensor<4xindex>
    %12 = stablehlo.dynamic_broadcast_in_dim %cst, %11, dims = [] : (tensor<f32>, tensor<4xindex>) -> tensor<?x3x4x4xf32>
    %13 = stablehlo.maximum %10, %12 : tensor<?x3x4x4xf32>
    %14 = "stablehlo.reduce_window"(%13, %cst_8) <{padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 1, 2, 2>, window_strides = array<i64: 1, 1, 2, 2>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %85 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
      stablehlo.return %85 : tensor<f32>
    }) : (tensor<?x3x4x4xf32>, tensor<f32>) -> tensor<?x3x2x2xf32>
    %from_elements = tensor.from_elements %3, %c12_i64 : tensor<2xi64>
    %15 = stablehlo.dynamic_reshape %14, %from_elements : (tensor<?x3x2x2xf32>, tensor<2xi64>) -> tensor<?x12xf32>
    %16 = stablehlo.transpose %cst_5, dims = [1, 0] : (tensor<4x12xf32>) -> tensor<12x4xf32>
    %17 = stablehlo.dot_general %15, %16, contracting_dims = [1] x [0] : (tensor<?x12xf32>, tensor<12x4xf32>) -> tensor<?x4xf32>
    %18 = stablehlo.convert %cst_9 : (tensor<1xi64>) -> tensor<1xf32>
    %19 = stablehlo.reshape %18 : (tensor<1xf32>) -> tensor<f32>
    %20 = shape.shape_of %17 : tensor<?x4xf32> -> tensor<2xindex>
    %21 = stablehlo.dynamic_broadcast_in_dim %17, %20, dims = [0, 1] : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
    %22 = stablehlo.dynamic_broadcast_in_dim %19, %20, dims = [] : (tensor<f32>, tensor<2xindex>) -> tensor<?x4xf32>
    %23 = stablehlo.multiply %21, %22 : tensor<?x4xf32>
    %24 = stablehlo.broadcast_in_dim %19, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %25 = stablehlo.multiply %24, %cst_4 : tensor<4xf32>
    %26 = shape.shape_of %23 : tensor<?x4xf32> -> tensor<2xindex>
    %27 = shape.broadcast %26, %1 : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
    %28 = stablehlo.dynamic_broadcast_in_dim %23, %27, dims = [0, 1] : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
    %29 = stablehlo.dynamic_broadcast_in_dim %25, %27, dims = [1] : (tensor<4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
    %30 = stablehlo.add %28, %29 : tensor<?x4xf32>
    %dim_10 = tensor.dim %30, %c0 : tensor<?x4xf32>
    %31 = stablehlo.reduce(%30 init: %cst_8) applies stablehlo.maximum across dimensions = [1] : (tensor<?x4xf32>, tensor<f32>) -> tensor<?xf32>
    %from_elements_11 = tensor.from_elements %dim_10, %c1 : tensor<2xindex>
    %32 = stablehlo.dynamic_reshape %31, %from_elements_11 : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x1xf32>
    %33 = shape.shape_of %30 : tensor<?x4xf32> -> tensor<2xindex>
    %34 = shape.shape_of %32 : tensor<?x1xf32> -> tensor<2xindex>
    %35 = shape.cstr_broadcastable %33, %34 : tensor<2xindex>, tensor<2xindex>
    %36 = shape.assuming %35 -> (tensor<?x4xf32>) {
      %85 = shape.broadcast %33, %34 : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
      %86 = stablehlo.dynamic_broadcast_in_dim %30, %85, dims = [0, 1] : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
      %87 = stablehlo.dynamic_broadcast_in_dim %32, %85, dims = [0, 1] : (tensor<?x1xf32>, tensor<2xindex>) -> tensor<?x4xf32>
      %88 = stablehlo.subtract %86, %87 : tensor<?x4xf32>
      shape.assuming_yield %88 : tensor<?x4xf32>
    }
    %37 = stablehlo.exponential %36 : tensor<?x4xf32>
    %38 = stablehlo.reduce(%37 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<?x4xf32>, tensor<f32>) -> tensor<?xf32>
    %dim_12 = tensor.dim %37, %c0 : tensor<?x4xf32>
    %from_elements_13 = tensor.from_elements %dim_12, %c1 : tensor<2xindex>
    %39 = stablehlo.dynamic_reshape %38, %from_elements_13 : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x1xf32>
    %40 = shape.shape_of %37 : tensor<?x4xf32> -> tensor<2xindex>
    %41 = shape.shape_of %39 : tensor<?x1xf32> -> tensor<2xindex>
    %42 = shape.cstr_broadcastable %40, %41 : tensor<2xindex>, tensor<2xindex>
    %43 = shape.assuming %42 -> (tensor<?x4xf32>) {
      %85 = shape.broadcast %40, %41 : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
      %86 = stablehlo.dynamic_broadcast_in_dim %37, %85, dims = [0, 1] : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
      %87 = stablehlo.dynamic_broadcast_in_dim %39, %85, dims = [0, 1] : (tensor<?x1xf32>, tensor<2xindex>) -> tensor<?x4xf32>
      %88 = stablehlo.divide %86, %87 : tensor<?x4xf32>
      shape.assuming_yield %88 : tensor<?x4xf32>
    }
    %44 = stablehlo.convert %c_2 : (tensor<i64>) -> tensor<f64>
    %45 = stablehlo.convert %c_1 : (tensor<i64>) -> tensor<f64>
    %46 = stablehlo.divide %45, %44 : tensor<f64>
    %47 = stablehlo.ceil %46 : tensor<f64>
    %48 = stablehlo.convert %47 : (tensor<f64>) -> tensor<i64>
    %49 = stablehlo.reshape %48 : (tensor<i64>) -> tensor<1xi64>
    %50 = stablehlo.dynamic_iota %49, dim = 0 : (tensor<1xi64>) -> tensor<4xi64>
    %51 = stablehlo.multiply %50, %c_0 : tensor<4xi64>
    %52 = stablehlo.add %51, %c : tensor<4xi64>
    %53 = stablehlo.reshape %52 : (tensor<4xi64>) -> tensor<1x4xi64>
    %from_elements_14 = tensor.from_elements %3 : tensor<1xi64>
    %54 = stablehlo.convert %from_elements_14 : tensor<1xi64>
    %55 = stablehlo.reshape %54 : (tensor<1xi64>) -> tensor<i64>
    %56 = stablehlo.subtract %55, %c_3 : tensor<i64>
    %57 = stablehlo.convert %56 : (tensor<i64>) -> tensor<f64>
    %58 = stablehlo.divide %57, %44 : tensor<f64>
    %59 = stablehlo.ceil %58 : tensor<f64>
    %60 = stablehlo.convert %59 : (tensor<f64>) -> tensor<i64>
    %61 = stablehlo.reshape %60 : (tensor<i64>) -> tensor<1xi64>
    %62 = stablehlo.dynamic_iota %61, dim = 0 : (tensor<1xi64>) -> tensor<?xi64>
    %63 = shape.shape_of %62 : tensor<?xi64> -> tensor<1xindex>
    %64 = stablehlo.dynamic_broadcast_in_dim %62, %63, dims = [0] : (tensor<?xi64>, tensor<1xindex>) -> tensor<?xi64>
    %65 = stablehlo.dynamic_broadcast_in_dim %c_2, %63, dims = [] : (tensor<i64>, tensor<1xindex>) -> tensor<?xi64>
    %66 = stablehlo.multiply %64, %65 : tensor<?xi64>
    %67 = shape.shape_of %66 : tensor<?xi64> -> tensor<1xindex>
    %68 = stablehlo.dynamic_broadcast_in_dim %66, %67, dims = [0] : (tensor<?xi64>, tensor<1xindex>) -> tensor<?xi64>
    %69 = stablehlo.dynamic_broadcast_in_dim %c_3, %67, dims = [] : (tensor<i64>, tensor<1xindex>) -> tensor<?xi64>
    %70 = stablehlo.add %68, %69 : tensor<?xi64>
    %dim_15 = tensor.dim %70, %c0 : tensor<?xi64>
    %from_elements_16 = tensor.from_elements %dim_15, %c1 : tensor<2xindex>
    %71 = stablehlo.dynamic_reshape %70, %from_elements_16 : (tensor<?xi64>, tensor<2xindex>) -> tensor<?x1xi64>
    %72 = shape.shape_of %71 : tensor<?x1xi64> -> tensor<2xindex>
    %73 = shape.broadcast %72, %2 : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
    %74 = stablehlo.dynamic_broadcast_in_dim %53, %73, dims = [0, 1] : (tensor<1x4xi64>, tensor<2xindex>) -> tensor<?x4xi64>
    %75 = stablehlo.dynamic_broadcast_in_dim %71, %73, dims = [0, 1] : (tensor<?x1xi64>, tensor<2xindex>) -> tensor<?x4xi64>
    %76 = stablehlo.subtract %74, %75 : tensor<?x4xi64>
    %77 = shape.shape_of %76 : tensor<?x4xi64> -> tensor<2xindex>
    %78 = stablehlo.dynamic_broadcast_in_dim %76, %77, dims = [0, 1] : (tensor<?x4xi64>, tensor<2xindex>) -> tensor<?x4xi64>
    %79 = stablehlo.dynamic_broadcast_in_dim %c_3, %77, dims = [] : (tensor<i64>, tensor<2xindex>) -> tensor<?x4xi64>
    %80 = stablehlo.compare LE, %78, %79, SIGNED : (tensor<?x4xi64>, tensor<?x4xi64>) -> tensor<?x4xi1>
    %81 = shape.shape_of %80 : tensor<?x4xi1> -> tensor<2xindex>
    %82 = shape.shape_of %43 : tensor<?x4xf32> -> tensor<2xindex>
    %83 = shape.cstr_broadcastable %81, %82 : tensor<2xindex>, tensor<2xindex>
    %84 = shape.assuming %83 -> (tensor<?x4xf32>) {
      %85 = shape.broadcast %81, %82 : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
      %86 = stablehlo.dynamic_broadcast_in_dim %80, %85, dims = [0, 1] : (tensor<?x4xi1>, tensor<2xindex>) -> tensor<?x4xi1>
      %87 = stablehlo.dynamic_broadcast_in_dim %43, %85, dims = [0, 1] : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
      %88 = stablehlo.dynamic_broadcast_in_dim %cst, %85, dims = [] : (tensor<f32>, tensor<2xindex>) -> tensor<?x4xf32>
      %89 = stablehlo.select %86, %87, %88 : tensor<?x4xi1>, tensor<?x4xf32>
      shape.assuming_yield %89 : tensor<?x4xf32>
    }
    return %84 : tensor<?x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_torch.float32: "0x04000000DC05AABB529B5EBEFF0364BE104D82BC",
      torch_tensor_4_12_torch.float32: "0x04000000D22E65BEEAE04CBE2EB418BEA6C0053E8AC2ED3DF4192FBE949BB23D2847223EB83D15BDE195343C41FC883DA962373E15EB8D3E84CC63BECBA8D8BD9E59E83D06EC743E3B9E803EEF69823E44516B3D998680BEDB8BD93C58EE38BE8FBE89BE1752833ECFC3603EB16F93BE92505D3D7A3047BD4D9442BD805007BE285AE33D3F162FBE33BBD83D2F7D153E319D533E0B0FDD3DD64892BEC8C13FBE6499133E107B773D6E9866BED3362ABE580B8B3ECD2E473EF7E300BE38CC94BDACCB8CBE",
      torch_tensor_3_torch.float32: "0x04000000F7D3213EE11C0EBE40E7333D",
      torch_tensor_3_2_3_3_torch.float32: "0x040000002E4CE7BABE79013E42A646BE27A031BEC9EBB9BDC771813DE50699BB015F3F3E7D5AABBC74777F3D3EE291BD7AC53DBD029566BE0BD91FBED4FCC6BD880D0F3CE4D5BE3D2BD2103E94A023BEB234D2BDDF54AF3DF56B483EDFAF46BDA39C343EBF9C1BBD4750CC3C818B5A3ED6E65FBED9F117BE3B6A74BDDE29BCBDD388503EAE711CBE0936DEBD8D9F28BE2B0C62BE1EE40CBEC9784F3ED265D73DD5F5E93D62184B3C4F7BF7BD4A56233D115B61BEE0652EBE11DBF8BD5A48183E94830D3E4915D6BD4C570BBC225D1A3E6EF16F3E0F95BF3D6F6C023D"
    }
  }
#-}
