#include "transfer/logs/logs.h"

#include <numbers>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/transfer/logs/read_logs.h"

namespace landfall::transfer {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

struct Form {
  Words files;
  Words settings;
};

TEST(Logs, EveryFormGivesTheSameRecording) {
  for (const auto& [texts, settings] : std::vector<Form>{
           {{"time,goal_elbow,q1\n0,1,0.5\n0.01,1,0.25\n0.02,1,0\n"}},
           {{"Run 3; time of day "
             "9:00\n\nQ1;note;T;Goal_Elbow\nrad;;s;rad\n0,5;x;7;1\n0,25;;7,01;1\n0;;7,02;1\n"}},
           {{"Time [ms],goal_elbow,q1 (deg)\n0,1,28.64789\n10,1,14.32394\n20,1,0\n"}},
           {{"t,goal_elbow,q1\n0,57.29578,28.64789\n10,57.29578,14.32394\n20,57.29578,0\n"},
            {"rig.columns.time_unit=ms", "rig.columns.angle_unit=deg"}},
           {{"stamp,goal_elbow,q1\n1798000000000000000,1,0.5\n1798000000010000000,1,0."
             "25\n1798000000020000000,1,0\n"}},
           {{"time,goal_elbow,q1\n2026-12-01T10:00:59.99Z,1,0.5\n2026-12-01T10:01:00Z,1,0.25\n2026-"
             "12-01T10:01:00.01Z,1,0\n"}},
           {{"time,goal_elbow,q1\n0,1,\n0,,0.5\n0.005,1,nan\n0.01,,0.25\n0.02,,0\n"}},
           {{"time,q1\n5,0.5\n5.01,0.25\n5.02,0\n", "time,goal_elbow\n4,0\n4.9,1\n5.5,0\n"}},
           {{"time,q1\n0,0.5\n0.01,0.25\n0.02,0\n"},
            {"rig.columns.target={elbow_joint: 1}", "rig.columns.torque=q1"}},
           {{"time_s,joint_pos.elbow_joint,target.elbow_joint\n0,0.5,1\n0.01,0.25,1\n0.02,0,1\n"},
            {"rig.columns.angle_unit=deg"}}}) {
    SCOPED_TRACE(texts[0]);
    const auto log = Read(texts, settings);
    ASSERT_THAT(log, IsOk()) << log.status();
    const Series& positions = log->Get(kPosition);
    EXPECT_THAT(positions.values, Pointwise(FloatNear(1e-6), {0.5, 0.25, 0.0}));
    EXPECT_NEAR(positions.times[2] - positions.times[0], 0.02, 1e-6);
    std::vector<float> target(1);
    log->Get(kTarget).Held(positions.times[0], positions.times[2], target);
    EXPECT_NEAR(target[0], 1, 1e-6);
    ASSERT_EQ(log->Stretches().size(), 1);
  }
}

TEST(Logs, WhatIsAmbiguousIsNamed) {
  for (const auto& [texts, message] : std::vector<std::pair<Words, std::string>>{
           {{"time,goal_elbow,q1\n0,0,0\n10,0,0\n20,0,0\n"},
            "'time' usually advances by 10 s a row"},
           {{"time,goal_elbow,q1\n0,0,30\n0.01,0,31\n"}, "if the log is in degrees"},
           {{"time,goal_elbow,q1\n1,0,0\n0.5,0,0\n"}, "log0.csv:3: the time falls to '0.5'"},
           {{"time,goal_elbow,q1\n0,0,0\n1,0,high\n"}, "log0.csv:3: 'q1' is 'high'"},
           {{"time,t,goal_elbow,q1\n0,0,0,0\n"}, "'time' and 't' could both be the time"},
           {{"time,goal_elbow,q1,Q1\n0,0,0,0\n"}, "could both be 'q1'"},
           {{"time,goal_elbow,q2\n0,0,0\n"}, "there is no column 'q1'"},
           {{"time,a,b\n0,0,0\n"}, "none such as 'goal_elbow'"},
           {{"time,goal_elbow,q1 [ticks]\n0,0,0\n"}, "is in 'ticks'"},
           {{"time,q1,episode\n1,0,a\n0,0,b\n", "time,goal_elbow\n1,0\n"},
            "the time restarts within a file"},
           {{"clock,goal_elbow,q1\n0,0,0\n"}, "rig.columns.time"},
           {{"time,goal_elbow,q1,outcome\n0,0,0,good\n"}, "'good' is not success"},
           {{"time,q1\n0,0\n", "time,goal_elbow\n900,0\n"}, "not on one clock"}}) {
    EXPECT_THAT(Read(texts), FailsWith(message));
  }
}

TEST(Logs, ReadsWhatExportersWrite) {
  const auto columns = [](const std::string& keys) { return Words{"rig.columns={" + keys + "}"}; };
  for (const auto& [texts, settings] : std::vector<Form>{
           // rostopic echo -p, on a simulation's clock, whose size does not show its unit.
           {{"%time,field.header.seq,field.name0,field.position0\n5000000000,1,elbow_joint,0.5\n"
             "5010000000,2,elbow_joint,0.25\n5020000000,3,elbow_joint,0\n",
             "%time,field.data0\n4990000000,1\n5020000000,1\n"},
            columns("target: 'field.data{index}', position: 'field.position{index}'")},
           {{"header.stamp.sec,header.stamp.nanosec,reference[0],position[0]\n7,990000000,1,0.5\n"
             "8,0,1,0.25\n8,10000000,1,0\n"},
            columns("target: 'reference[{index}]', position: 'position[{index}]'")},
           // PlotJuggler
           {{"__time,/cmd/data[0],/joint_states/elbow_joint/position\n0,1,\n0,,0.5\n0.01,,0.25\n"
             "0.02,,0\n"},
            columns("target: '/cmd/data[{index}]', position: '/joint_states/{joint}/position'")},
           // CAD
           {{"Plot1\nTime (sec),\"Motor \"\"A\"\", goal ( rad )\",Angle (Revolute:1) (deg)\n"
             "0,1,28.64789\n0.01,1,14.32394\n0.02,1,0\n"},
            columns("target: 'Motor \"A\", goal', position: 'Angle (Revolute:{number})'")},
           {{"time [ms]  Angle (target)  Angle (actual)\n0 1 0.5\n10 1 0.25\n20 1 0\n"},
            columns("target: Angle (target), position: Angle (actual)")},
           {{"time,T "
             "[°C],goal_elbow,q1,state\n0,20,1,0.5,stopped\n0.01,20,1,0.25,7\n0.02,20,1,0,\n"}},
           {{"ticks,goal_elbow [%],q1_counts\n0,100,3048\n1,100,2548\n2,100,2048\n"},
            columns("time: ticks, scale: {ticks: 0.01, 'goal_{short}': 0.03, 'Q*': 0.0005}, "
                    "offset: {'goal_elbow [%]': -2, q1: -1.024}")}}) {
    SCOPED_TRACE(texts[0]);
    const auto log = Read(texts, settings);
    ASSERT_THAT(log, IsOk()) << log.status();
    const Series& positions = log->Get(kPosition);
    EXPECT_THAT(positions.values, Pointwise(FloatNear(1e-6), {0.5, 0.25, 0.0}));
    EXPECT_THAT(log->Get(kTarget).values, testing::Each(FloatNear(1, 1e-6)));
    ASSERT_EQ(log->Stretches().size(), 1);
    EXPECT_NEAR(log->Stretches()[0].to_s - log->Stretches()[0].from_s, 0.02, 1e-6);
    EXPECT_THAT(log->warnings, testing::IsEmpty());
  }
}

TEST(Logs, AUnitCountsWhereverItIsStated) {
  for (const auto& [header, torque] : std::vector<std::pair<std::string, std::string>>{
           {"time,goal_elbow,q1,tau1 [mNm]\n", "tau{number}"},
           {"time,goal_elbow,q1,tau1 (newton-mm)\n", "tau{number} (newton-mm)"},
           {"time,goal_elbow,q1,tau1_mN_m\n", "tau{number}"},
           {"time,goal_elbow,q1,tau1 in mN·m\n", "tau{number}"},
           {"time,goal_elbow,q1,tau_mNm_1\n", "tau_mNm_{number}"},
           {"time,goal_elbow,q1,tau[mNm][0]\n", "tau[mNm][{index}]"},
           {"time,goal_elbow,q1,tau1\n[s],[rad],[-],[mNm]\n", "tau1"},
           {"time,goal_elbow,q1,tau1\n,,,mNm\n", "tau1"},
           {"time,goal_elbow,q1,tau1\n# s,rad,rad,mNm\n", "tau1"},
           {"s,rad,rad,mNm\ntime,goal_elbow,q1,tau1\n", "tau1"}}) {
    const auto log = Read({header + "0,0,0,1500\n"}, {"rig.columns.torque='" + torque + "'"});
    ASSERT_THAT(log, IsOk()) << log.status();
    EXPECT_THAT(log->Get(kTorque).values, ElementsAre(FloatNear(1.5, 1e-6))) << header;
  }
}

TEST(Logs, AUnitThatCannotBeConvertedIsRefused) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"time,goal_elbow,q1,tau1 [A]\n", "log0.csv:1: 'tau1 [A]' is in 'A'; it must be in N m"},
           {"time,goal_elbow,q1,tau1_mA\n", "is in 'mA'"},
           {"time,goal_elbow,q1 [mm]\n", "must be in rad"},
           {"time [frames],goal_elbow,q1\n", "is in 'frames'; it must be in s"},
           {"time,goal_elbow,q1\ns,rad,gon\n", "log0.csv:2: 'q1' is in 'gon'"},
           {"time,goal_elbow,q1 [rad]\ns,rad,deg\n", "is in 'deg' here, and in 'rad' elsewhere"},
           {"# Units: degrees\ntime,goal_elbow,q1\n",
            "log0.csv:1: this line names the unit 'degrees'"}}) {
    const std::string row = absl::StrContains(text, "tau1") ? "0,0,0,0\n" : "0,0,0\n";
    EXPECT_THAT(Read({text + row}, {"rig.columns.torque=tau1"}), FailsWith(message));
  }
}

TEST(Logs, AScaleThatIsWrongOrAppliesToNothingIsRefused) {
  for (const auto& [setting, message] :
       std::vector<std::pair<std::string, std::string>>{{"scale={q2: 2}", "matches no column"},
                                                        {"scale={q1: 0}", "other than 0"},
                                                        {"offset={q1: far}", "not 'far'"},
                                                        {"scale=2", "must be a mapping"}}) {
    EXPECT_THAT(Read({"time,goal_elbow,q1\n0,0,0\n"}, {"rig.columns." + setting}),
                FailsWith(message));
  }
}

TEST(Logs, AJointStateInAnotherOrderIsRefused) {
  EXPECT_THAT(Read({"%time,field.name0,field.name1,field.position0,field.position1,goal_elbow\n"
                    "0,finger,elbow_joint,0,0,0\n"},
                   {"rig.columns.position='field.position{index}'"}),
              FailsWith("log0.csv:2: 'field.name0' is 'finger'", "for 'elbow_joint'"));
}

TEST(Logs, NoRowIsLeftOutWithoutAWord) {
  const std::string start = "time,goal_elbow,q1\n0,0,0\n0.01,0,0\n0.02,0,0\n0.03,0,0\n";
  for (const auto& [row, message] : std::vector<std::pair<std::string, std::string>>{
           {"0.04,0", "log0.csv:6: the last row is cut short"},
           {"0.04,0,nan\n", "log0.csv:6: 'q1' has no value in 1 of 5 rows"},
           {"0.04,0,\n", "log0.csv:6: 'q1' has no value in 1 of 5 rows"},
           {"0.04,,\n", "log0.csv:6: no column that is used has a value in 1 of 5 rows"},
           {"#0.04,0,0\n#0.05,0,0\n",
            "log0.csv:6: a row that starts with '#' is a comment; that "
            "leaves out 2 rows"}}) {
    EXPECT_THAT(Read({start + row}).value().warnings, ElementsAre(HasSubstr(message)));
  }
  for (const std::string time : {"", "nan", "soon"})
    EXPECT_THAT(Read({"time,goal_elbow,q1\n" + time + ",0,0\n0.01,0,0\n"}),
                FailsWith("log0.csv:2: 'time' is '" + time + "'"));
  EXPECT_THAT(Read({"# landfall log; format 1; period_s 0.01\nstep,time_s,state,target.elbow_joint,"
                    "joint_pos.elbow_joint\n0,0,running,0,0\n1,0.01,stoped,0,0\n"}),
              FailsWith("log0.csv:4: 'state' is 'stoped'", "starting, running"));
}

TEST(Logs, AUnitIsNotLostToATitleASignOrTheDefaultNames) {
  const std::string torque = "rig.columns.torque=tau1";
  EXPECT_THAT(Read({"# torque in mNm\ntime,goal_elbow,q1,tau1\n0,0,0,1\n"}, {torque}),
              FailsWith("'mNm'"));
  EXPECT_NEAR(Read({"time,goal_elbow,q1,tau1_kgcm\n0,0,0,10\n"}, {torque})->Get(kTorque).values[0],
              0.980665, 1e-6);
  EXPECT_THAT(
      Read({"time,goal_elbow,q1,tau1 [mNm]\n0,0,0,1\n"}, {torque, "rig.columns.scale={tau1: -1}"}),
      FailsWith("give -0.001"));
  const auto log =
      Read({"time,target.elbow_joint,joint_pos.elbow_joint,joint_vel.elbow_joint\n0,0,0,90\n"},
           {"rig.columns.angle_unit=deg"});
  EXPECT_NEAR(log->Get(kVelocity).values[0], 1.570796, 1e-6);
}

TEST(Logs, AUsersOwnStatesDropNoRowAndASignalThatDiesIsNamed) {
  std::string text = "step,time,goal_elbow,q1,state\n";
  for (int row = 0; row < 60; ++row)
    absl::StrAppend(&text, row, ",", row / 100.0, ",0,", row < 40 ? "0" : "",
                    row < 9 ? ",starting\n" : ",moving\n");
  const Recording log = Read({text}).value();
  EXPECT_EQ(log.driven.front().from_s, 0);
  EXPECT_THAT(log.warnings,
              testing::ElementsAre(testing::HasSubstr("'q1' has no value in 20 of 60 rows")));
}

TEST(Logs, AKeyNamesTheEpisodes) {
  const std::string text = "time,goal_elbow,q1,Trial #\n0,0,0,a\n0.01,0,0,a\n0,0,0,b\n0.01,0,0,b\n";
  EXPECT_EQ(Read({text}, {"rig.columns.episode='Trial #'"}).value().episodes.size(), 2);
  EXPECT_THAT(Read({text}), FailsWith("rig.columns.episode"));
}

TEST(Logs, ATargetThatReallyStepsFarIsNotUnwrapped) {
  std::string text = "time,goal_elbow,q1\n";
  for (int row = 0; row < 100; ++row)
    absl::StrAppend(&text, row / 100.0, row < 10 ? ",-1.9," : ",1.9,",
                    std::clamp(-1.9 + 0.06 * (row - 10), -1.9, 1.9), "\n");
  EXPECT_FLOAT_EQ(Read({text}).value().Get(kTarget).values.back(), 1.9);
}

TEST(Logs, GapsAndStopsSplitARecording) {
  std::string text = "step,time,state,goal_elbow,q1\n";
  for (int step = 0; step < 100; ++step) {
    if (step < 40 || step >= 50)
      absl::StrAppend(&text, step, ",", step / 100.0,
                      step < 10   ? ",starting"
                      : step < 90 ? ",running"
                                  : ",stopped",
                      ",0,0\n");
  }
  const Recording log = Read({text}).value();
  EXPECT_THAT(log.Stretches(),
              ElementsAre(testing::FieldsAre(0.1, 0.39), testing::FieldsAre(0.5, 0.89)));
  EXPECT_THAT(log.episodes, ElementsAre(testing::FieldsAre(0.1, 0.39)));
  EXPECT_THAT(Read({text + "# dry run\n"})->Stretches(), testing::IsEmpty());
  EXPECT_THAT(Read({"# landfall log; format 1; dry run\n" + text})->Stretches(),
              testing::IsEmpty());
}

TEST(Logs, EachTrialsOutcomeCountsOnce) {
  const Recording log =
      Read({"time,goal_elbow,q1,episode,outcome\n0,0,0,1,success\n0.01,0,0,1,success\n0,0,0,2,"
            "Success\n"
            "0.01,0,0,2,\n0,0,0,3,\n0.01,0,0,3,failure\n# outcome: intervention\n"})
          .value();
  EXPECT_THAT(log.outcomes, testing::FieldsAre(2, 1, 1));
  EXPECT_EQ(log.episodes.size(), 3);
}

TEST(Series, SmoothsAJitteryNoisySineAndAveragesHeldValues) {
  Random random(1);
  Series series{1};
  for (int row = 0; row < 1000; ++row) {
    series.times.push_back(0.001 * (row + 0.8 * random.Uniform()));
    series.values.push_back(
        static_cast<float>(std::sin(10 * series.times.back()) + 1e-3 * random.Normal()));
  }
  for (const double time_s : {0.1, 0.43, 0.9}) {
    std::array<double, 1> value{};
    std::array<double, 1> rate{};
    series.Smoothed(time_s, value, rate);
    EXPECT_THAT(value[0], DoubleNear(std::sin(10 * time_s), 1e-3));
    EXPECT_THAT(rate[0], DoubleNear(10 * std::cos(10 * time_s), 0.1));
  }
  std::array<float, 1> mean{};
  Series{1, {0, 1, 2}, {4, 8, 100}}.Held(0.75, 1.75, mean);
  EXPECT_EQ(mean[0], 7);
}

}  // namespace
}  // namespace landfall::transfer
