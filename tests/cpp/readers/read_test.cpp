// Each encoding and each family of readers, on the same three cells, whole and cut short. This is
// what lets the sanitizers reach them; the formats' many variants are in the Python tests.

#include "parcella/io/read.hpp"

#include <tiffio.h>
#include <zlib.h>

#include <cmath>

#include "io/hdf5/handle.hpp"
#include "parcella/core/error.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/store/h5ad_writer.hpp"
#include "scratch.hpp"

namespace parcella {
namespace {

using Texts = std::vector<std::string>;
using Numbers = std::vector<double>;

const Numbers kValues = {1, 0, 2, 5, 0, 7};
const Numbers kPositions = {10, 20, 30, 45, 50, 80};
const std::string kTable = "cell_id,x,y,CD3,CD8\na,10,20,1,0\nb,30,45,2,5\nc,50,80,0,7\n";

Numbers values_of(const Dataset& dataset) {
  Numbers dense(dataset.values.rows * dataset.values.cols);
  for (std::size_t row = 0; row < dataset.values.rows; ++row) {
    dataset.values.for_each_nonzero(
        row, [&](Index col, float value) { dense[row * dataset.values.cols + col] = value; });
  }
  return dense;
}

Numbers positions_of(const Dataset& dataset) {
  return {dataset.coordinates.flat().begin(), dataset.coordinates.flat().end()};
}

void expect_the_cells(const Dataset& dataset, const Texts& ids = {"a", "b", "c"}) {
  EXPECT_EQ(dataset.cell_ids, ids);
  EXPECT_EQ(dataset.feature_names, (Texts{"CD3", "CD8"}));
  EXPECT_EQ(values_of(dataset), kValues);
  EXPECT_EQ(positions_of(dataset), kPositions);
}

class Read : public WithFiles {
 protected:
  Dataset read(const std::string& name) const {
    Journal journal;
    return read_inputs({at(name)}, options, journal);
  }

  /// Cut short anywhere, the file gives an InputError or a valid dataset; some cuts are refused.
  void expect_safe_when_cut(const std::string& file, const std::string& input) const {
    const std::string whole = contents(file);
    int refusals = 0;
    for (std::size_t size = 0; size < whole.size(); size += 1 + whole.size() / 50) {
      write(file, whole.substr(0, size));
      Dataset dataset;
      try {
        dataset = read(input);
      } catch (const InputError&) {
        ++refusals;
        continue;
      }
      EXPECT_NO_THROW(validate(dataset)) << file << " cut to " << size << " bytes";
    }
    EXPECT_GT(refusals, 0) << file;
    write(file, whole);
  }

  /// Pages of 16-bit pixels, 4 wide and 2 high, deflated.
  void write_tiff(const std::string& name, std::vector<std::vector<std::uint16_t>> pages) const {
    TIFF* file = TIFFOpen(at(name).c_str(), "w");
    for (auto& pixels : pages) {
      TIFFSetField(file, TIFFTAG_IMAGEWIDTH, 4);
      TIFFSetField(file, TIFFTAG_IMAGELENGTH, 2);
      TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, 2);
      TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 16);
      TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
      TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
      TIFFWriteEncodedStrip(file, 0, pixels.data(), 16);
      TIFFWriteDirectory(file);
    }
    TIFFClose(file);
  }

  ReadOptions options;
};

TEST_F(Read, ATableInEveryDialect) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : kTable) utf16 += {letter, '\0'};
  const Texts dialects = {
      kTable, "\xef\xbb\xbf" + kTable, utf16,
      "A title\r\n\r\ncell_id;x;y;CD3;CD8\r\na;10,0;20;1;0\r\nb;30;45,0;2;5\r\nc;50;80;0;7,0",
      "\"cell_id\"\tx\ty\tCD3\t\"CD8\"\n\"a\"\t10\t20\t1\t0\nb\t30\t45\t2\t5\nc\t5e1\t80\t0\t7\n"};
  for (const std::string& text : dialects) {
    write("cells.csv", text);
    expect_the_cells(read("cells.csv"));
    expect_safe_when_cut("cells.csv", "cells.csv");
  }
}

TEST_F(Read, AGzippedTable) {
  gzFile file = gzopen(at("cells.csv.gz").c_str(), "w");
  gzputs(file, kTable.c_str());
  gzclose(file);
  expect_the_cells(read("cells.csv.gz"));
  expect_safe_when_cut("cells.csv.gz", "cells.csv.gz");
}

TEST_F(Read, TwoTablesByIdAndSeveralInputsThroughASheet) {
  write("r.expression.csv", "CELL_ID,CD3,CD8\na,1,0\nb,2,5\nc,0,7\n");
  write("r.cell_data.csv", "CELL_ID,X,Y\nc,50,80\na,10,20\nb,30,45\n");
  expect_the_cells(read("r.expression.csv"));

  write("other.csv", "cell_id,x,y,CD8,CD4,CD3\nd,1,2,3,4,9\ne,2,1,6,4,8\n");
  write("sheet.csv", "sample,path,stage\none,r.expression.csv,early\ntwo,other.csv,late\n");
  const Dataset joined = read("sheet.csv");
  EXPECT_EQ(joined.samples, (Categorical{{0, 0, 0, 1, 1}, {"one", "two"}}));
  EXPECT_EQ(values_of(joined), (Numbers{1, 0, 2, 5, 0, 7, 9, 3, 8, 6}));
  EXPECT_EQ(to_categorical(joined.annotations.at("stage")).text(3), "late");
}

TEST_F(Read, AnImagingProgramsTable) {
  write("cells.tsv",
        "Image\tObject ID\tCentroid X µm\tCentroid Y µm\tCell: CD3 mean\tCell: CD8 mean\t"
        "Nucleus: CD3 max\ns\ta\t10\t20\t1\t0\t9\ns\tb\t30\t45\t2\t5\t9\ns\tc\t50\t80\t0\t7\t9\n");
  expect_the_cells(read("cells.tsv"));
  EXPECT_EQ(read("cells.tsv").um_per_unit, 1);
  expect_safe_when_cut("cells.tsv", "cells.tsv");
}

TEST_F(Read, MerscopeAndCosmx) {
  write("m/cell_by_gene.csv", "cell,CD3,Blank-1,CD8\na,1,3,0\nb,2,3,5\nc,0,3,7\n");
  write("m/cell_metadata.csv", "EntityID,center_x,center_y\nb,30,45\na,10,20\nc,50,80\n");
  expect_the_cells(read("m"));
  expect_safe_when_cut("m/cell_by_gene.csv", "m");

  write("c/s_exprMat_file.csv", "fov,cell_ID,CD3,CD8\n1,1,1,0\n1,2,2,5\n2,1,0,7\n");
  write("c/s_metadata_file.csv",
        "fov,cell_ID,CenterX_global_px,CenterY_global_px\n1,1,10,20\n1,2,30,45\n2,1,50,80\n");
  expect_the_cells(read("c"), {"1_1", "2_1", "1_2"});  // cellID_fov, as in Seurat.
  expect_safe_when_cut("c/s_metadata_file.csv", "c");
}

TEST_F(Read, XeniumWithAMatrixMarketFile) {
  write("x/cell_feature_matrix/matrix.mtx",
        "%%MatrixMarket matrix coordinate integer general\n2 3 4\n1 1 1\n2 3 7\n1 2 2\n2 2 5\n");
  write("x/cell_feature_matrix/features.tsv",
        "g1\tCD3\tGene Expression\ng2\tCD8\tGene Expression\n");
  write("x/cell_feature_matrix/barcodes.tsv", "a\nb\nc\n");
  write("x/cells.csv", "cell_id,x_centroid,y_centroid\na,10,20\nb,30,45\nc,50,80\n");
  expect_the_cells(read("x"));
  expect_safe_when_cut("x/cell_feature_matrix/matrix.mtx", "x");
}

TEST_F(Read, VisiumWithAnHdf5Matrix) {
  hdf5::Node root = hdf5::Node::create(at("v/filtered_feature_bc_matrix.h5"));
  {
    const hdf5::Node matrix = root.add_group("matrix");
    matrix.write("shape", std::vector<Index>{2, 3});
    matrix.write("data", std::vector<Index>{1, 2, 5, 7});
    matrix.write("indices", std::vector<Index>{0, 0, 1, 1});
    matrix.write("indptr", std::vector<Index>{0, 1, 3, 4});
    matrix.write("barcodes", Texts{"a", "b", "c"});
    const hdf5::Node features = matrix.add_group("features");
    features.write("id", Texts{"g1", "g2"});
    features.write("name", Texts{"CD3", "CD8"});
    features.write("feature_type", Texts(2, "Gene Expression"));
  }
  root.close();
  write("v/spatial/tissue_positions_list.csv", "a,1,0,0,20,10\nb,1,1,1,45,30\nc,1,2,2,80,50\n");
  write("v/spatial/scalefactors_json.json", R"({"spot_diameter_fullres": 20})");
  expect_the_cells(read("v"));
  expect_safe_when_cut("v/spatial/tissue_positions_list.csv", "v");
}

TEST_F(Read, StereoSeqSpotsIntoBins) {
  write("chip.gem", "geneID\tx\ty\tMIDCount\nCD3\t0\t0\t1\nCD3\t49\t3\t2\nCD8\t50\t0\t4\n");
  const Dataset bins = read("chip.gem");
  EXPECT_EQ(values_of(bins), (Numbers{3, 0, 0, 4}));
  EXPECT_EQ(positions_of(bins), (Numbers{0, 0, 50, 0}));
  expect_safe_when_cut("chip.gem", "chip.gem");
}

TEST_F(Read, AnImageThroughItsMask) {
  write_tiff("image.tiff", {{2, 4, 9, 1, 9, 9, 9, 3}, {10, 20, 9, 0, 9, 9, 9, 8}});
  write_tiff("mask.tiff", {{1, 1, 0, 7, 0, 0, 0, 7}});
  options.mask = at("mask.tiff");
  const Dataset cells = read("image.tiff");
  EXPECT_EQ(cells.cell_ids, (Texts{"1", "7"}));
  EXPECT_EQ(values_of(cells), (Numbers{3, 15, 2, 4}));
  EXPECT_EQ(positions_of(cells), (Numbers{0.5, 0, 3, 0.5}));
  expect_safe_when_cut("image.tiff", "image.tiff");
  expect_safe_when_cut("mask.tiff", "image.tiff");
}

TEST_F(Read, WithoutTheCellsInAGeoJsonRegion) {
  write("cells.csv", kTable);
  options.exclude_regions = write(
      "fold.geojson", R"({"type": "Polygon", "coordinates": [[[25,40],[40,40],[25,60],[25,40]]]})");
  EXPECT_EQ(read("cells.csv").cell_ids, (Texts{"a", "c"}));
  expect_safe_when_cut("fold.geojson", "cells.csv");
}

TEST_F(Read, TheH5adThatWasWritten) {
  write("cells.csv", kTable);
  Dataset dataset = read("cells.csv");
  const Categorical types{{1, kUnassigned, 0}, {"B", "T"}};
  dataset.annotations.set("type", types);
  dataset.um_per_unit = 0.5;
  const Values sparse =
      Values::sparse(2, std::vector<std::int64_t>{0, 1, 3, 4}, std::vector<Index>{0, 1, 0, 1},
                     std::vector<float>{1, 5, 2, 7});
  for (const Values& values : {dataset.values, sparse}) {
    dataset.values = values;
    write_h5ad(at("cells.h5ad"), dataset);
    const Dataset again = read("cells.h5ad");
    expect_the_cells(again);
    EXPECT_EQ(again.um_per_unit, 0.5);
    EXPECT_EQ(to_categorical(again.annotations.at("type")), types);
  }
  expect_safe_when_cut("cells.h5ad", "cells.h5ad");
}

TEST_F(Read, CompressedChunksThatOverhangTheMatrix) {
  const hsize_t shape[2] = {23, 10};
  const hsize_t chunk[2] = {5, 4};
  const std::vector<Index> stored = first_indices(230);
  {
    using hdf5::Handle;
    const hdf5::Lock lock;
    const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_chunk(layout, 2, chunk);
    H5Pset_shuffle(layout);
    H5Pset_deflate(layout, 1);
    const Handle space(H5Screate_simple(2, shape, nullptr));
    const Handle file(H5Fcreate(at("c.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Handle set(
        H5Dcreate2(file, "x", H5T_NATIVE_INT32, space, H5P_DEFAULT, layout, H5P_DEFAULT));
    ASSERT_GE(H5Dwrite(set, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored.data()), 0);
  }
  const hdf5::Node matrix = hdf5::Node::open(at("c.h5")).at("x");
  EXPECT_EQ(matrix.read<Index>(), stored);
  Numbers rows(90);
  matrix.read_into<double>(rows, 7);
  EXPECT_EQ(rows, Numbers(stored.begin() + 70, stored.begin() + 160));
}

TEST_F(Read, TheCsvThatWasWritten) {
  const Texts names = {"=1+1", "a, \"b\"\nc", "µ"};
  Table table;
  table.set("name", names);
  table.set("value", Numbers{0.1 + 0.2, NAN, -1e-300});
  write_csv(at("table.csv"), table);
  EXPECT_TRUE(contents("table.csv").starts_with("name,value\n'=1+1,"));
  const Table again = read_csv(at("table.csv"));
  const Categorical read_names = to_categorical(again.at("name"));
  for (std::size_t row = 0; row < 3; ++row) EXPECT_EQ(read_names.text(row), names[row]);
  const auto& values = std::get<Numbers>(again.at("value"));
  EXPECT_EQ(values[0], 0.1 + 0.2);
  EXPECT_TRUE(std::isnan(values[1]));
  EXPECT_EQ(values[2], -1e-300);
}

}  // namespace
}  // namespace parcella
